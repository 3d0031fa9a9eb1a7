// Finds the fastest way to make a network's kernels that a device gets right.
#pragma once

#include "device/device.h"
#include "infer/fusion.h"

lf_network_tuning lf_network_tuning_default(bool uses_matrix);

// From the cache, or else measured, which takes a few seconds.
lf_network_tuning lf_network_tuning_find(lf_device *device);
