// The GPUs that Linux knows but OpenCL cannot use, and what would change that.
#pragma once

#include "device/device.h"

typedef struct {
    const char *maker;
    char kernel_driver[32];
    char advice[256];
} lf_missing_driver;

typedef LF_LIST(lf_missing_driver) lf_missing_drivers;

// Appends one entry for each kernel driver whose GPUs are not among the usable `devices`.
bool lf_find_missing_drivers(const lf_device_list *devices, lf_missing_drivers *missing,
                             lf_error *error);
