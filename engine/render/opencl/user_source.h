// Sets a user's filter file into the generated program, and puts the compiler's complaints back in
// terms of that file.
#pragma once

#include "render/opencl/chain_source.h"

#include <libavutil/bprint.h>

// With a number, it begins every name that belongs to a user's filter.
#define LF_USER_PREFIX "lf_user"

// Goes before the filters: turns the warnings that matter into errors.
extern const char lf_user_diagnostics[];

// Defines filter_SYMBOL and SYMBOL_arguments. The file's own functions, types and macros are its
// alone. Returns the line of `text` that is the file's first.
int lf_user_source_write(AVBPrint *text, const lf_filter *filter, const char *symbol);

// Rewrites the compiler's log in `error` as lines that begin with PATH:LINE:COLUMN, and hints.
void lf_user_source_explain(const lf_chain_source *source, const lf_chain *chain, lf_error *error);
