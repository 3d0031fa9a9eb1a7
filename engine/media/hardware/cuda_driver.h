// The few calls of NVIDIA's CUDA driver that sharing needs. The driver is loaded at run time, and
// declared here so that the build needs no toolkit. Each call returns 0 for success.
#pragma once

#include "core/error.h"

#include <stdint.h>

// FFmpeg's header includes cuda.h, unless that seems to have been done.
#define CUDA_VERSION 10020
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
#include <libavutil/hwcontext_cuda.h>

enum {
    LF_CUDA_HOST_MEMORY = 1,
    LF_CUDA_DEVICE_MEMORY = 2,
    LF_CUDA_PINNED = 1,
    LF_CUDA_FILE_DESCRIPTOR = 1,
    LF_CUDA_ON_DEVICE = 1,
    LF_CUDA_READ_WRITE = 3,
    LF_CUDA_NON_BLOCKING = 1,
};

// CUmemLocation
typedef struct {
    int type, device;
} lf_cuda_location;

// CUmemAllocationProp
typedef struct {
    int type, handle_types;
    lf_cuda_location location;
    uint64_t unused[2];
} lf_cuda_allocation;

// CUmemAccessDesc
typedef struct {
    lf_cuda_location location;
    int flags;
} lf_cuda_access;

typedef struct {
    size_t x, y; // bytes and rows
    int memory_type;
    uint8_t *host, *device; // the type says which counts
    void *array;
    size_t stride;
} lf_cuda_corner;

// CUDA_MEMCPY2D
typedef struct {
    lf_cuda_corner from, to;
    size_t bytes, rows;
} lf_cuda_copy;

// A device's address is a pointer here, as it is in FFmpeg's frames; that needs 64 bits.
#define LF_CUDA_CALLS(CALL)                                                                        \
    CALL(cuInit, unsigned flags)                                                                   \
    CALL(cuGetErrorString, int status, const char **text)                                          \
    CALL(cuDeviceGet, int *device, int number)                                                     \
    CALL(cuDeviceGetUuid, uint8_t *uuid, int device)                                               \
    CALL(cuCtxPushCurrent_v2, CUcontext context)                                                   \
    CALL(cuCtxPopCurrent_v2, CUcontext *context)                                                   \
    CALL(cuStreamCreate, CUstream *stream, unsigned flags)                                         \
    CALL(cuStreamSynchronize, CUstream stream)                                                     \
    CALL(cuStreamDestroy_v2, CUstream stream)                                                      \
    CALL(cuMemAllocHost_v2, uint8_t **address, size_t size)                                        \
    CALL(cuMemFreeHost, uint8_t *address)                                                          \
    CALL(cuMemGetAllocationGranularity, size_t *size, const lf_cuda_allocation *kind, int option)  \
    CALL(cuMemCreate, uint64_t *handle, size_t size, const lf_cuda_allocation *kind,               \
         uint64_t flags)                                                                           \
    CALL(cuMemRelease, uint64_t handle)                                                            \
    CALL(cuMemExportToShareableHandle, int *descriptor, uint64_t handle, int type, uint64_t flags) \
    CALL(cuMemAddressReserve, uint8_t **address, size_t size, size_t alignment, uint8_t *wanted,   \
         uint64_t flags)                                                                           \
    CALL(cuMemAddressFree, uint8_t *address, size_t size)                                          \
    CALL(cuMemMap, uint8_t *address, size_t size, size_t offset, uint64_t handle, uint64_t flags)  \
    CALL(cuMemUnmap, uint8_t *address, size_t size)                                                \
    CALL(cuMemSetAccess, uint8_t *address, size_t size, const lf_cuda_access *access,              \
         size_t count)                                                                             \
    CALL(cuMemcpy2DAsync_v2, const lf_cuda_copy *copy, CUstream stream)

typedef struct {
#define LF_CUDA_POINTER(name, ...) int (*name)(__VA_ARGS__);
    LF_CUDA_CALLS(LF_CUDA_POINTER)
#undef LF_CUDA_POINTER
} lf_cuda_driver;

// Also finds CUDA's number for the device with that UUID. The driver stays loaded.
bool lf_cuda_load(lf_cuda_driver *driver, const uint8_t uuid[16], int *number, lf_error *error);

bool lf_cuda_check(const lf_cuda_driver *driver, const char *call, int status, lf_error *error);

// Makes a call, and says whether it succeeded.
#define LF_CUDA(driver, error, call, ...) \
    lf_cuda_check(driver, #call, (driver)->call(__VA_ARGS__), error)
