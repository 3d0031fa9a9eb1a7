// The CUDA driver of hardware_video.h, and the OpenCL extension that imports its memory.
#include "hardware_video.h"
#include "media/hardware/cuda_driver.h"

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define DECLARE(name, ...) int name(__VA_ARGS__);
LF_CUDA_CALLS(DECLARE)

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

enum { DEVICE_UUID = 0x106A, FAILURE = 999 };
static const uint8_t device_uuid[16] = "a stand-in GPU";

#define SUCCEEDS(name, ...) \
    int name(__VA_ARGS__)   \
    {                       \
        return 0;           \
    }
SUCCEEDS(cuInit, unsigned flags)
SUCCEEDS(cuGetErrorString, int status, const char **text)
SUCCEEDS(cuCtxPushCurrent_v2, CUcontext context)
SUCCEEDS(cuCtxPopCurrent_v2, CUcontext *context)
SUCCEEDS(cuStreamCreate, CUstream *stream, unsigned flags)
SUCCEEDS(cuStreamSynchronize, CUstream stream)
SUCCEEDS(cuStreamDestroy_v2, CUstream stream)
SUCCEEDS(cuMemGetAllocationGranularity, size_t *size, const lf_cuda_allocation *kind, int option)
SUCCEEDS(cuMemUnmap, uint8_t *address, size_t size)
SUCCEEDS(cuMemSetAccess, uint8_t *address, size_t size, const lf_cuda_access *access, size_t count)

int cuDeviceGet(int *device, int number)
{
    return number == 0 ? 0 : FAILURE;
}

int cuDeviceGetUuid(uint8_t *uuid, int device)
{
    memcpy(uuid, device_uuid, sizeof device_uuid);
    return 0;
}

int cuMemAllocHost_v2(uint8_t **address, size_t size)
{
    *address = malloc(size);
    return 0;
}

int cuMemFreeHost(uint8_t *address)
{
    free(address);
    return 0;
}

int cuMemCreate(uint64_t *handle, size_t size, const lf_cuda_allocation *kind, uint64_t flags)
{
    if (video_call_fails(__func__))
        return FAILURE;
    *handle = (uint64_t)memfd_create("device", 0);
    return ftruncate((int)*handle, (off_t)size);
}

int cuMemRelease(uint64_t handle)
{
    return close((int)handle);
}

int cuMemExportToShareableHandle(int *descriptor, uint64_t handle, int type, uint64_t flags)
{
    *descriptor = dup((int)handle);
    return 0;
}

int cuMemAddressReserve(uint8_t **address, size_t size, size_t alignment, uint8_t *wanted,
                        uint64_t flags)
{
    *address = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return 0;
}

int cuMemAddressFree(uint8_t *address, size_t size)
{
    return munmap(address, size);
}

int cuMemMap(uint8_t *address, size_t size, size_t offset, uint64_t handle, uint64_t flags)
{
    return mmap(address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, (int)handle, 0) !=
           address;
}

static uint8_t *row_of(const lf_cuda_corner *corner, size_t y)
{
    return (corner->memory_type == LF_CUDA_HOST_MEMORY ? corner->host : corner->device) +
           (corner->y + y) * corner->stride + corner->x;
}

int cuMemcpy2DAsync_v2(const lf_cuda_copy *copy, CUstream stream)
{
    const bool to_host = copy->to.memory_type == LF_CUDA_HOST_MEMORY;
    if (video_call_fails(to_host ? "fetching" : __func__))
        return FAILURE;
    for (size_t y = 0; y < copy->rows; y++)
        memcpy(row_of(&copy->to, y), row_of(&copy->from, y), copy->bytes);
    if (to_host)
        log_video("%zu\n", copy->bytes * copy->rows);
    return 0;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                       size_t *used)
{
    if (name == DEVICE_UUID)
        memcpy(value, device_uuid, sizeof device_uuid);
    else if (name == CL_DEVICE_EXTENSIONS)
        snprintf(value, size, "cl_khr_external_memory_opaque_fd");
    else
        return REAL(clGetDeviceInfo)(device, name, size, value, used);
    return CL_SUCCESS;
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_ulong *properties,
                                    cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
    *status = CL_OUT_OF_RESOURCES;
    if (video_call_fails(__func__))
        return NULL;
    host = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, (int)properties[1], 0);
    close((int)properties[1]);
    return clCreateBuffer(context, flags | CL_MEM_USE_HOST_PTR, size, host, status);
}

static cl_int hand_over(cl_command_queue queue, cl_uint count, const cl_mem *memory,
                        cl_uint event_count, const cl_event *events, cl_event *event)
{
    return video_call_fails("acquiring") ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    return strstr(name, "ExternalMemObjectsKHR")
               ? (void *)hand_over
               : REAL(clGetExtensionFunctionAddressForPlatform)(platform, name);
}
// NOLINTEND(misc-unused-parameters)
