// The device's search: integral images once, then a correlation and a pass for peaks for each
// pattern, and one read. docs/search.md explains why the result is exact.
#pragma once

#include "backend/opencl/tuning.h"

typedef struct lf_gpu_search lf_gpu_search;

// The commands, the plan and the tuning must outlive the search.
lf_gpu_search *lf_gpu_search_create(lf_commands *commands, const lf_plan *plan,
                                    const lf_tuning *tuning, lf_error *error);
void lf_gpu_search_destroy(lf_gpu_search **search);

// Waits for the result. The frame's luma is at the start of `luma`.
bool lf_gpu_search_run(lf_gpu_search *search, cl_mem luma, int stride, const double *min_scores,
                       lf_peaks *peaks, lf_error *error);

// The source of all the search's kernels; release it with av_free.
char *lf_search_source(void);
