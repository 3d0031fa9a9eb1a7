#pragma once

#include "core/workers.h"
#include "device/functions.h"
#include "render/backend.h"

// SIMD on all the workers' threads. The workers must outlive the backend.
lf_backend *lf_cpu_create(const lf_plan *plan, const lf_cpu_functions *functions,
                          lf_workers *workers, lf_error *error);
