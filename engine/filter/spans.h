// Turns a frame's regions into the disjoint spans that a step applies to (kernels/table.h), so that
// a filter's cost does not grow with their number.
#pragma once

#include "filter/layer.h"
#include "filter/table.h"

typedef struct lf_pin lf_pin;

typedef struct {
    const lf_chain *chain;
    int index; // of the step
    const lf_format *format;
    const lf_regions *regions;
    AVBufferRef *matte;   // see filter/matte.h
    const uint8_t *cells; // of that, in which a step that goes by it applies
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
