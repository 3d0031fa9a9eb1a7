// What each filter should give, written out again in floating point and sharing no code with it.
#pragma once

#include "filter/table.h"

// One step over one frame.
typedef struct {
    const AVFrame *input;
    const lf_format *format;
    const lf_step *step;
    const lf_regions *regions;
    int otsu_level;
} formula;

formula formula_for(const AVFrame *input, const lf_format *format, const lf_step *step,
                    const lf_regions *regions);

// For one sample, at the place of the first luma that it belongs to. `slack` gets how far a result
// may be from it.
double expected_sample(const formula *self, int plane, int x, int y, double *slack);
