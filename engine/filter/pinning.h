// Stretches an overlay over regions.
#pragma once

#include "filter/spans.h"

// Where a copy lies in the frame, and the row of the layer that it begins in.
struct lf_pin {
    lf_rect area;
    int row;
};

// A region with corners always is, and an upright one if the step fits regions.
bool lf_is_pinned(const lf_step *step, const lf_region *region);

// Makes a layer of the copies, and a pin for each region. They come after the request's own layer,
// unless the step fits regions. The caller releases its data.
bool lf_pin_layer(const lf_span_request *request, lf_prepared *pinned, lf_pin *pins,
                  lf_error *error);
