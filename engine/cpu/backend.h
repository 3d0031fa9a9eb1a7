#pragma once

#include "backend/backend.h"
#include "core/workers.h"
#include "cpu/functions.h"

// SIMD on all the workers' threads. The workers must outlive the backend.
lf_backend *lf_cpu_create(const lf_cpu_functions *functions, lf_workers *workers, lf_error *error);
