#pragma once

#include "backend/backend.h"
#include "backend/cpu/functions.h"
#include "core/workers.h"

// SIMD on all the workers' threads. The workers must outlive the backend.
lf_backend *lf_cpu_create(const lf_plan *plan, const lf_cpu_functions *functions,
                          lf_workers *workers, lf_error *error);
