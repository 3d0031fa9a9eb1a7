// The kernels in kernels/search, built for one device and one form of the correlation.
#pragma once

#include "kernels/search/layout.h"
#include "search/opencl/correlators.h"
#include "search/opencl/searcher.h"

#include "kernels/search/tables.h"

typedef struct {
    lf_commands *commands;
    const lf_search_plan *plan;
    const lf_search_tuning *tuning;
    const lf_correlator *correlator;
    int scan_group, bound_lanes;
    cl_kernel halve, gray_levels, integrate_bands, integrate_rows;
    cl_kernel bound, correlate, find_peaks;
    cl_kernel forward_rows, forward_columns, inverse_columns, inverse_rows, sift_tiles,
        sum_products;
} lf_search_program;

// The caller frees it with av_free.
char *lf_search_source(void);

bool lf_search_program_build(lf_search_program *program, lf_commands *commands,
                             const lf_search_plan *plan, const lf_search_tuning *tuning,
                             lf_error *error);

// What peaks.cl compares with, for that score.
double lf_key_limit(lf_method method, const lf_pattern *pattern, double min_score);
