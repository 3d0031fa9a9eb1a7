// The OpenCL program for a plan's chain, with a kernel for each of its passes.
#pragma once

#include "render/backend.h"

#include <libavutil/bprint.h>

typedef struct {
    char *text; // release it with av_free
    // For each step that is the first to use a user's filter, the line of `text` at which the part
    // for that filter begins, and the one that is the file's first. Otherwise zeros.
    struct {
        int part, file;
    } lines[LF_MAX_STEPS];
} lf_chain_source;

typedef struct {
    bool tiled;   // neighbours are read through local memory
    bool compact; // quicker to compile, though perhaps slower to run
} lf_source_style;

// A whole kernel brings its own tiles, and luma_near must then not look for ours.
static inline bool lf_chain_is_tiled(const lf_chain *chain, bool device_gains)
{
    return device_gains && lf_chain_has_trait(chain, LF_READS_NEIGHBOURS) &&
           !lf_chain_has_trait(chain, LF_WHOLE_KERNEL);
}

static inline bool lf_pass_loads_tile(const lf_pass *pass)
{
    return pass->traits & LF_READS_NEIGHBOURS;
}

typedef struct {
    char text[48];
} lf_kernel_name;

// `index` is the pass's in its list.
lf_kernel_name lf_pass_kernel_name(const lf_chain *chain, const lf_pass *pass, int index);

bool lf_chain_source_generate(lf_chain_source *source, const lf_filter_plan *plan,
                              lf_source_style style, lf_error *error);

// The rest is for users' filters.

// With a number, it begins every name that belongs to a user's filter.
#define LF_USER_PREFIX "lf_user"

// Goes before the filters: turns the warnings that matter into errors.
extern const char lf_user_diagnostics[];

// Defines filter_SYMBOL and SYMBOL_arguments. The file's own functions, types and macros are its
// alone. Returns the line of `text` that is the file's first.
int lf_user_source_write(AVBPrint *text, const lf_filter *filter, const char *symbol);

// Rewrites the compiler's log in `error` as lines that begin with PATH:LINE:COLUMN, and hints.
void lf_user_source_explain(const lf_chain_source *source, const lf_chain *chain, lf_error *error);
