#pragma once

#include "backend/backend.h"
#include "core/workers.h"
#include "cpu/functions.h"

// Runs the plan's chain from `source` into `target`. Fused, each strip of rows goes through all
// the filters while it is in the cache; unfused, each filter goes through the whole frame.
void lf_cpu_chain_run(const lf_plan *plan, const int *table, const AVFrame *source, AVFrame *target,
                      uint32_t *area_sums, const lf_cpu_functions *functions, lf_workers *workers);
