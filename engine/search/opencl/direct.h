// The search of a whole layer by exact correlation, whose cost grows with the pattern's area.
#pragma once

#include "search/opencl/layer.h"

typedef struct lf_device_pattern lf_device_pattern;

// The caller sets `layer`, and the rest to zero. Device memory is taken when it is first needed.
typedef struct {
    const lf_gpu_layer *layer;
    lf_device_pattern *patterns; // by place in the plan
    cl_mem live, products, carries;
} lf_direct_search;

void lf_direct_search_free(lf_direct_search *search);

// Counted in products, with what the bound usually saves.
double lf_direct_search_cost(const lf_direct_search *search, const lf_pattern *pattern);

// Adds to the records, for the plan's pattern of that index.
bool lf_direct_search_run(lf_direct_search *search, int index, double min_score,
                          const lf_records *records, lf_error *error);
