// What a filter that fills in must know of the regions: for each pixel, how many steps across,
// down or diagonally lead out of them. That is 0 outside, and at most 255. A region counts by its
// mask if it has one, grown by the step's padding, and by a pixel unless the mask lies on the
// frame's own pixels.
#pragma once

#include "filter/spans.h"

// Chroma is shared and smeared, so it has a map of its own that reaches further.
enum { LF_CHROMA_MARGIN = 2, LF_DEPTH_MARGIN = LF_CHROMA_MARGIN + 1 };

// One byte for each pixel of `content`, which is a rectangle of the frame; luma, and then chroma.
bool lf_depths_make(const lf_span_request *request, lf_prepared *maps, lf_error *error);
