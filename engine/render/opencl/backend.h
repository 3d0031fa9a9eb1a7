#pragma once

#include "device/tuning.h"

// OpenCL on one queue of the device. Two of them, used in turn, overlap one frame's download with
// the next one's upload. Profiling fills the stage times and costs a few microseconds a command.
lf_backend *lf_gpu_create(const lf_plan *plan, lf_device *device, const lf_tuning *tuning,
                          bool profile, lf_error *error);

// Changes the work-group shapes of such a backend. The rest must stay the same.
void lf_gpu_retune(lf_backend *backend, const lf_tuning *tuning);
