// A list of filters with their parameter values. It is a plain value: copy it freely.
#pragma once

#include "chain/filter.h"
#include "core/error.h"

enum { LF_MAX_STEPS = 64, LF_COLOR_AUTO = -1, LF_MAX_PAD = 4096 };

// Where a filter applies. The first is for lf_chain_settle to decide.
typedef enum { LF_ON_DEFAULT, LF_ON_ALL, LF_ON_HITS, LF_ON_REST } lf_extent_choice;

typedef struct {
    const lf_filter *filter;
    int values[LF_MAX_PARAMETERS]; // a colour is 0xRRGGBB or LF_COLOR_AUTO
    lf_extent_choice on;
    int pad; // pixels added around each box
} lf_step;

typedef struct {
    int count;
    lf_step steps[LF_MAX_STEPS];
} lf_chain;

// Reads FFmpeg's notation: `gray,threshold=128,highlight=color=red:width=3`.
bool lf_chain_parse(lf_chain *chain, const char *text, lf_error *error);

// Writes text that parses to the same chain, leaving out values that are the default.
void lf_chain_describe(const lf_chain *chain, char *text, size_t size);

lf_step lf_step_default(const lf_filter *filter);

// Filters that hide go to the hits if there is a template, and to the whole frame if not.
void lf_chain_settle(lf_chain *chain, bool has_template);

// Whether the boxes decide what the step touches.
static inline bool lf_step_uses_boxes(const lf_step *step)
{
    return (step->filter->traits & LF_OUTLINES) || step->on >= LF_ON_HITS;
}

bool lf_chain_has_trait(const lf_chain *chain, lf_filter_trait trait);

// Whether a step goes by the whole area of the boxes, and whether one does so to hide them.
bool lf_chain_covers_boxes(const lf_chain *chain);
bool lf_chain_hides_hits(const lf_chain *chain);

// Whether the chain leaves a frame with that many boxes as it is.
bool lf_chain_is_idle(const lf_chain *chain, int box_count);

// Whether gray input needs chroma planes to show the result.
bool lf_chain_draws_color(const lf_chain *chain);

// Whether the source's chroma can reach the result.
bool lf_chain_reads_chroma(const lf_chain *chain);

// Whether the two differ in parameter values at most, and so run on the same kernels.
bool lf_chain_same_kernels(const lf_chain *a, const lf_chain *b);
