// A device's search for all of a plan's patterns. docs/search.md explains the method.
#pragma once

#include "device/tuning.h"

typedef struct lf_gpu_search lf_gpu_search;

// All three must outlive it, and the commands own its device memory.
lf_gpu_search *lf_gpu_search_create(lf_commands *commands, const lf_plan *plan,
                                    const lf_tuning *tuning, lf_error *error);
void lf_gpu_search_destroy(lf_gpu_search **search);

void lf_gpu_search_forget(lf_gpu_search *search);

// See lf_backend_search. It waits for the device, and counts the positions in `times`.
bool lf_gpu_search_run(lf_gpu_search *search, cl_mem luma, int stride, const double *min_scores,
                       lf_peaks *peaks, lf_stage_times *times, lf_error *error);
