// Where a number lies on its slider. The scale is even only where that leaves the usual values
// within reach.
#pragma once

#include "filter/step.h"

typedef struct {
    enum { SCALE_LINEAR, SCALE_LOGARITHMIC, SCALE_CUBIC } curve;
    double low, high;
} slider_scale;

slider_scale slider_scale_of(const lf_step *step, int index, const lf_format *format);

// Shares run from 0 to 1; what is beyond that is brought to the nearer end.
double slider_share(slider_scale scale, double value);
double slider_value(slider_scale scale, double share);
