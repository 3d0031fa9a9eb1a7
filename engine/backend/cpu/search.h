// The CPU's search for a family of patterns of similar size: FFT correlation in tiles, each tile
// transformed once for all of them. docs/search.md explains why the result is exact.
#pragma once

#include "backend/backend.h"
#include "backend/cpu/functions.h"
#include "core/workers.h"

typedef struct lf_cpu_search lf_cpu_search;

// `members` are indices into the plan's patterns. The plan and the workers must outlive the search.
lf_cpu_search *lf_cpu_search_create(const lf_plan *plan, const int *members, int member_count,
                                    const lf_cpu_functions *functions, lf_workers *workers,
                                    lf_error *error);
void lf_cpu_search_destroy(lf_cpu_search **search);

// `min_scores` and `peaks` have an entry for each of the plan's patterns.
bool lf_cpu_search_run(lf_cpu_search *search, const AVFrame *frame, const double *min_scores,
                       lf_peaks *peaks, lf_error *error);
