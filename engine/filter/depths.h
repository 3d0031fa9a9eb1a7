// What a filter that fills in must know of the regions: for each pixel, how many steps across,
// down or diagonally lead out of them. That is 0 outside, and at most 255. A region counts by its
// mask if it has one, and grown by the step's padding and a margin.
#pragma once

#include "filter/spans.h"

// For the rims of soft edges, and for what compression and shared chroma have smeared.
enum { LF_DEPTH_MARGIN = 2 };

// One byte for each pixel of `content`, which is a rectangle of the frame.
bool lf_depths_make(const lf_span_request *request, lf_prepared *map, lf_error *error);
