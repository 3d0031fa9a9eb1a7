// Turns a frame's regions into the disjoint spans that a step applies to (kernels/table.h), so that
// a filter's cost does not grow with their number.
#pragma once

#include "filter/layer.h"
#include "filter/table.h"

// An overlay that is stretched over each region is pinned to it. A pin says where one such copy
// lies in the frame, and in which row of the layer it begins.
typedef struct {
    lf_rect area;
    int row;
} lf_pin;

typedef struct {
    const lf_chain *chain;
    int index; // of the step
    const lf_format *format;
    const lf_regions *regions;
    AVBufferRef *matte; // see lf_table_build
    // Of a placed filter:
    const lf_prepared *layer;
    lf_placement placement;
    const lf_pin *pins; // for each region, if its layer is pinned
    lf_rect map;        // of a filter that fills in
} lf_span_request;

bool lf_spans_append(lf_table *table, const lf_span_request *request, lf_error *error);

// Where the step finds a region that is grown by `pad`.
lf_quad lf_spans_outline(const lf_span_request *request, const lf_region *region, int pad);

// The upright bounds of all that the step covers for a region, on the chroma grid. They may reach
// beyond the frame.
lf_rect lf_spans_rect(const lf_span_request *request, const lf_region *region);

// The part of the frame within `reach` of the regions, as the step applies to them. It may be
// empty.
lf_rect lf_spans_bounds(const lf_span_request *request, int reach);

// Makes the distance maps of a filter that fills in: a byte for each pixel of `content`, which is a
// rectangle of the frame, for luma and then for chroma. Each is the chessboard distance to the
// nearest pixel outside the regions, at most 255. A region counts by its mask if it has one, grown
// by the step's padding, and by one more pixel unless the mask lies on the frame's own pixels.
bool lf_depths_make(const lf_span_request *request, lf_prepared *maps, lf_error *error);

// A region with corners always is pinned, and an upright one if the step fits regions.
bool lf_is_pinned(const lf_step *step, const lf_region *region);

// Makes a layer of the copies, and a pin for each region. They come after the request's own layer,
// unless the step fits regions. The caller releases its data.
bool lf_pin_layer(const lf_span_request *request, lf_prepared *pinned, lf_pin *pins,
                  lf_error *error);
