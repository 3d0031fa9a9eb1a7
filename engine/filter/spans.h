// Turns a frame's regions into the disjoint spans that a step applies to (kernels/table.h), so that
// a filter's cost does not grow with their number.
#pragma once

#include "filter/layer.h"
#include "filter/table.h"

typedef struct {
    const lf_chain *chain;
    int index; // of the step
    const lf_format *format;
    const lf_regions *regions;
    // Of a placed filter:
    const lf_prepared *layer;
    lf_placement placement;
} lf_span_request;

bool lf_spans_append(lf_table *table, const lf_span_request *request, lf_error *error);

// The part of the frame that the step reads areas of; empty if it reads none.
lf_rect lf_spans_area_read(const lf_span_request *request);
