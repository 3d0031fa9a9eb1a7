// What each filter should give, written out again in floating point and sharing no code with it.
#pragma once

#include "filter/table.h"

// One step over one frame.
typedef struct {
    const AVFrame *input;
    const AVFrame *last_input, *last_output; // of this step; the input stands in at a first frame
    const lf_format *format;
    const lf_step *step;
    const lf_regions *regions;
    int otsu_level;
    AVFrame *caption; // as it was drawn
} formula;

// Adds what is worked out once for the frame.
void prepare_formula(formula *self);
void free_formula(formula *self);

// For one sample, at the place of the first luma that it belongs to. `slack` gets how far a result
// may be from it; it is infinite where the formula does not say.
double expected_sample(const formula *self, int plane, int x, int y, double *slack);

// The rest is for the formulas' files. These are NaN for a filter that is not theirs.

static inline bool is(const lf_step *step, const char *name)
{
    return strcmp(step->filter->name, name) == 0;
}

// `x` and `y` count the plane's own samples.
double expected_of_plane(const formula *self, int plane, int x, int y, double *slack);

// `box` is the region that covers the sample, or the frame.
double expected_with_asset(const formula *self, lf_rect box, int plane, int x, int y,
                           double *slack);
AVFrame *draw_caption(const formula *self);
