// NVIDIA's CUDA driver, which is loaded when it is first needed, and FFmpeg's contexts on it.
#pragma once

#include "core/error.h"
#include "media/hardware/cuda_calls.h"

#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>

#define LF_KNOWN_POINTER(name) t##name *name; // NOLINT(bugprone-macro-parentheses)
#define LF_OTHER_POINTER(name, ...) CUresult (*name)(__VA_ARGS__);

typedef struct {
    LF_CUDA_CALLS(LF_KNOWN_POINTER, LF_OTHER_POINTER)
} lf_cuda_driver;

// Null if it cannot be loaded.
const lf_cuda_driver *lf_cuda_get(void);

bool lf_cuda_check(const char *call, CUresult status, lf_error *error);

// Makes a call of the loaded driver, and says whether it succeeded.
#define LF_CUDA(error, call, ...) lf_cuda_check(#call, lf_cuda_get()->call(__VA_ARGS__), error)

// Loads the driver, and finds CUDA's number for the device with that UUID.
bool lf_cuda_find_device(const uint8_t uuid[16], int *number, lf_error *error);

// FFmpeg's context for the device of that number, or null.
AVBufferRef *lf_cuda_open_device(int number);

static inline const AVCUDADeviceContext *lf_cuda_context_of(const AVBufferRef *device)
{
    return ((const AVHWDeviceContext *)device->data)->hwctx;
}

// Most calls have to stand between these two.
bool lf_cuda_enter(const AVBufferRef *device, lf_error *error);
void lf_cuda_leave(void);

// How many NVDEC engines the device has; 1 if there is no telling.
int lf_cuda_count_decoders(const AVBufferRef *device);
