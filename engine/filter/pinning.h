// Stretches a layer over each region that has corners.
#pragma once

#include "filter/spans.h"

// Where a copy lies in the frame, and the row of the layer that it begins in.
struct lf_pin {
    lf_rect area;
    int row;
};

// Makes the request's layer with the copies under it, and a pin for each region. The caller
// releases its data.
bool lf_pin_layer(const lf_span_request *request, lf_prepared *pinned, lf_pin *pins,
                  lf_error *error);
