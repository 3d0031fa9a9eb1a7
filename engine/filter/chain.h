// A list of filters with their parameter values. It is a plain value: copy it freely.
#pragma once

#include "filter/step.h"
#include "frame/quad.h"

enum { LF_MAX_STEPS = 64 };

typedef struct {
    int count;
    lf_step steps[LF_MAX_STEPS];
} lf_chain;

// Filters that hide go to the hits if anything is detected, and to the whole frame if not.
void lf_chain_resolve_auto(lf_chain *chain, bool detects);

// Makes a chain ready for a backend. It resolves `auto` as above, checks the steps, and adds some:
// - A hiding step is repeated before any earlier filter that reads around its pixel or remembers
//   frames, since that filter would carry some of what is to be hidden out of reach.
// - A blur of the hits at its automatic size gets a filter with LF_CONCEALS.
// - A step that uses the matte gets a `blend` after it. A blur of the background also gets a
//   `clear` before it, which prevents a halo.
// `marks` has a bit for each step, and the bits move with their steps.
bool lf_chain_prepare(lf_chain *chain, bool detects, uint64_t *marks, lf_error *error);

// The first filter that has it, or null.
const lf_filter *lf_chain_find_trait(const lf_chain *chain, lf_filter_trait trait);

static inline bool lf_chain_has_trait(const lf_chain *chain, lf_filter_trait trait)
{
    return lf_chain_find_trait(chain, trait) != NULL;
}

// Fails if it has a filter that only OpenCL can run.
bool lf_chain_runs_on_host(const lf_chain *chain, lf_error *error);

// Whether any step is on the hits or on the rest, and whether any step hides the hits.
bool lf_chain_covers_regions(const lf_chain *chain);
bool lf_chain_hides_hits(const lf_chain *chain);

bool lf_chain_uses_matte(const lf_chain *chain);

// Whether the chain leaves a frame with that many regions as it is.
bool lf_chain_is_idle(const lf_chain *chain, int region_count);

// Whether gray input needs chroma planes to show the result.
bool lf_chain_draws_color(const lf_chain *chain);

// Whether the source's chroma can reach the result.
bool lf_chain_reads_chroma(const lf_chain *chain);

// Whether the two differ in parameter values at most, and so run on the same kernels.
bool lf_chain_same_kernels(const lf_chain *a, const lf_chain *b);

// The rest tells where filters such as flip and zoom move the picture, so that regions can follow.

// Whether the step moves the whole picture.
static inline bool lf_step_moves_all(const lf_step *step)
{
    return (step->filter->traits & LF_MOVES) && step->on <= LF_ON_ALL;
}

// The bounds of a rectangle of the source in the picture that the step at `index` gets.
lf_rect lf_chain_move_rect(const lf_chain *chain, int index, const lf_format *format, lf_rect rect);

// The same for a quadrilateral. With `covers`, it grows by as much as resampling may smear it.
lf_quad lf_chain_move_quad(const lf_chain *chain, int index, const lf_format *format, lf_quad quad,
                           bool covers);

// Maps one axis: position n shows position origin + n * step of another picture.
typedef struct {
    double origin, step;
} lf_axis;

// From the picture that the step at `index` gets to the source.
lf_axis lf_chain_source_axis(const lf_chain *chain, int index, const lf_format *format,
                             bool across);

// For a step that moves: the column, or else the row, of its input that lies nearest to what this
// one of its result shows.
int lf_step_origin(const lf_step *step, const lf_format *format, bool across, int index);
