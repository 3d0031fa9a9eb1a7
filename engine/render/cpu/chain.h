// Runs a plan's chain. Fused, each strip of rows goes through all the filters of a pass while it is
// in the cache; unfused, each filter goes through the whole frame.
#pragma once

#include "core/workers.h"
#include "device/functions.h"
#include "render/backend.h"

typedef struct lf_cpu_chain lf_cpu_chain;

// The plan and the workers must outlive it.
lf_cpu_chain *lf_cpu_chain_create(const lf_plan *plan, const lf_cpu_functions *functions,
                                  lf_workers *workers, lf_error *error);
void lf_cpu_chain_destroy(lf_cpu_chain **chain);

bool lf_cpu_chain_run(lf_cpu_chain *chain, const lf_filter_request *request, lf_picture *result,
                      lf_error *error);
