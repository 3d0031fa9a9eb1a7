// The CPU's search for all of a plan's patterns. docs/search.md explains the method.
#pragma once

#include "core/workers.h"
#include "device/functions.h"
#include "render/backend.h"

typedef struct lf_cpu_search lf_cpu_search;

lf_cpu_search *lf_cpu_search_create(const lf_plan *plan, const lf_cpu_functions *functions,
                                    lf_workers *workers, lf_error *error);
void lf_cpu_search_destroy(lf_cpu_search **search);

void lf_cpu_search_forget(lf_cpu_search *search);

// See lf_backend_search. It counts the positions in `times`.
bool lf_cpu_search_run(lf_cpu_search *search, const AVFrame *frame, const double *min_scores,
                       lf_peaks *peaks, lf_stage_times *times, lf_error *error);
