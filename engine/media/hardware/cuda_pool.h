// Memory on an NVIDIA GPU that CUDA writes and OpenCL reads. NVDEC has few surfaces and cannot
// share them, so each picture is copied there. It comes to the host through CUDA, which therefore
// works after OpenCL has failed too.
#pragma once

#include "frame/device_pixels.h"

typedef struct lf_cuda_pool lf_cuda_pool;

// `device` is FFmpeg's context for the device that lf_cuda_find_device has found.
lf_cuda_pool *lf_cuda_pool_create(lf_importer importer, AVBufferRef *device, int device_number,
                                  const lf_format *format, lf_packing packing, lf_error *error);

// Frames that are still in use stay valid.
void lf_cuda_pool_destroy(lf_cuda_pool **pool);

// Gives `frame` a copy of a surface in CUDA's memory as its device pixels.
bool lf_cuda_pool_copy(lf_cuda_pool *pool, const lf_surface *decoded, AVFrame *frame,
                       lf_error *error);
