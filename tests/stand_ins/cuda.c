// The CUDA driver of hardware_video.h, and the OpenCL extension that imports its memory.
#include "hardware_video.h"
#include "media/hardware/cuda_calls.h"

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define DECLARE_KNOWN(name) t##name name;
#define DECLARE_OTHER(name, ...) CUresult name(__VA_ARGS__);
LF_CUDA_CALLS(DECLARE_KNOWN, DECLARE_OTHER)

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

enum { DEVICE_UUID = 0x106A };
static const uint8_t device_uuid[16] = "a stand-in GPU";

#define SUCCEEDS(name, ...)    \
    CUresult name(__VA_ARGS__) \
    {                          \
        return 0;              \
    }
SUCCEEDS(cuInit, unsigned flags)
SUCCEEDS(cuGetErrorString, CUresult status, const char **text)
SUCCEEDS(cuCtxPushCurrent_v2, CUcontext context)
SUCCEEDS(cuCtxPopCurrent_v2, CUcontext *context)
SUCCEEDS(cuStreamCreate, CUstream *stream, unsigned flags)
SUCCEEDS(cuStreamSynchronize, CUstream stream)
SUCCEEDS(cuStreamDestroy_v2, CUstream stream)
SUCCEEDS(cuMemGetAllocationGranularity, size_t *size, const lf_cuda_allocation *kind, int option)
SUCCEEDS(cuMemUnmap, uint8_t *address, size_t size)
SUCCEEDS(cuMemSetAccess, uint8_t *address, size_t size, const lf_cuda_access *access, size_t count)

CUresult cuDeviceGet(CUdevice *device, int number)
{
    return number == 0 ? 0 : CUDA_ERROR_UNKNOWN;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device)
{
    memcpy(uuid, device_uuid, sizeof device_uuid);
    return 0;
}

CUresult cuMemAllocHost_v2(uint8_t **address, size_t size)
{
    *address = malloc(size);
    return 0;
}

CUresult cuMemFreeHost(uint8_t *address)
{
    free(address);
    return 0;
}

CUresult cuMemCreate(uint64_t *handle, size_t size, const lf_cuda_allocation *kind, uint64_t flags)
{
    if (video_call_fails(__func__))
        return CUDA_ERROR_UNKNOWN;
    *handle = (uint64_t)memfd_create("device", 0);
    return ftruncate((int)*handle, (off_t)size);
}

CUresult cuMemRelease(uint64_t handle)
{
    return close((int)handle);
}

CUresult cuMemExportToShareableHandle(int *file, uint64_t handle, int type, uint64_t flags)
{
    *file = dup((int)handle);
    return 0;
}

CUresult cuMemAddressReserve(uint8_t **address, size_t size, size_t alignment, uint8_t *wanted,
                             uint64_t flags)
{
    *address = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return 0;
}

CUresult cuMemAddressFree(uint8_t *address, size_t size)
{
    return munmap(address, size);
}

CUresult cuMemMap(uint8_t *address, size_t size, size_t offset, uint64_t handle, uint64_t flags)
{
    return mmap(address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, (int)handle, 0) !=
           address;
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    const bool to_host = copy->dstMemoryType == CU_MEMORYTYPE_HOST;
    if (video_call_fails(to_host ? "fetching" : __func__))
        return CUDA_ERROR_UNKNOWN;
    // NOLINTBEGIN(performance-no-int-to-ptr)
    const uint8_t *from = (const uint8_t *)copy->srcDevice;
    uint8_t *to = to_host ? copy->dstHost : (uint8_t *)copy->dstDevice;
    // NOLINTEND(performance-no-int-to-ptr)
    for (size_t y = 0; y < copy->Height; y++)
        memcpy(to + (copy->dstY + y) * copy->dstPitch + copy->dstXInBytes,
               from + (copy->srcY + y) * copy->srcPitch + copy->srcXInBytes, copy->WidthInBytes);
    if (to_host)
        log_video("%zu\n", copy->WidthInBytes * copy->Height);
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
