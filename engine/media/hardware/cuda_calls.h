// The calls of NVIDIA's CUDA driver that sharing memory with OpenCL needs. Their types come from
// ffnvcodec. It lacks pinned host memory and virtual memory, which are declared here.
#pragma once

#include <ffnvcodec/dynlink_cuda.h>

enum {
    LF_CUDA_PINNED = 1,
    LF_CUDA_FILE_DESCRIPTOR = 1,
    LF_CUDA_ON_DEVICE = 1,
    LF_CUDA_READ_WRITE = 3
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

// ffnvcodec has the type of each KNOWN call, under its name with a `t` in front.
#define LF_CUDA_CALLS(KNOWN, OTHER)                                                                \
    KNOWN(cuInit)                                                                                  \
    KNOWN(cuGetErrorString)                                                                        \
    KNOWN(cuDeviceGet)                                                                             \
    KNOWN(cuDeviceGetUuid)                                                                         \
    KNOWN(cuCtxPushCurrent_v2)                                                                     \
    KNOWN(cuCtxPopCurrent_v2)                                                                      \
    KNOWN(cuStreamCreate)                                                                          \
    KNOWN(cuStreamSynchronize)                                                                     \
    KNOWN(cuStreamDestroy_v2)                                                                      \
    KNOWN(cuMemcpy2DAsync_v2)                                                                      \
    OTHER(cuMemAllocHost_v2, uint8_t **address, size_t size)                                       \
    OTHER(cuMemFreeHost, uint8_t *address)                                                         \
    OTHER(cuMemGetAllocationGranularity, size_t *size, const lf_cuda_allocation *kind, int option) \
    OTHER(cuMemCreate, uint64_t *handle, size_t size, const lf_cuda_allocation *kind,              \
          uint64_t flags)                                                                          \
    OTHER(cuMemRelease, uint64_t handle)                                                           \
    OTHER(cuMemExportToShareableHandle, int *file, uint64_t handle, int type, uint64_t flags)      \
    OTHER(cuMemAddressReserve, uint8_t **address, size_t size, size_t alignment, uint8_t *wanted,  \
          uint64_t flags)                                                                          \
    OTHER(cuMemAddressFree, uint8_t *address, size_t size)                                         \
    OTHER(cuMemMap, uint8_t *address, size_t size, size_t offset, uint64_t handle, uint64_t flags) \
    OTHER(cuMemUnmap, uint8_t *address, size_t size)                                               \
    OTHER(cuMemSetAccess, uint8_t *address, size_t size, const lf_cuda_access *access, size_t count)
