// A frame as models take it: planes of floats, in another size.
#pragma once

#include "frame/format.h"

// One row of Y, U and V, at 8 bits with fractions. Each value is the mean of the samples under it.
void lf_shrink_row(float *const planes[3], const AVFrame *frame, lf_size size, int y);

// From those to red, green and blue between 0 and `white`. The two sets do not overlap.
void lf_row_to_rgb(float *const rgb[3], float *const yuv[3], int count, const lf_format *format,
                   float white);
