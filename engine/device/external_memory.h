// Memory that another interface to the same GPU has allocated, by cl_khr_external_memory_opaque_fd.
#pragma once

#include "device/commands.h"
#include "frame/device_pixels.h"

// All zeros if the device or the OpenCL loader cannot import. It gives device frames
// (device/device_frame.h) of the decoder's layout, from any thread.
lf_importer lf_device_importer(lf_device *device);

// Kernels may use imported memory only between these two.
void lf_cl_acquire_external(lf_commands *commands, cl_mem memory);
void lf_cl_release_external(lf_commands *commands, cl_mem memory);
