// Preloaded, this makes the OpenCL function $FAILING_CALL fail from its call number $FAILING_FROM
// on. Other variables change what the device claims to be:
//   SEPARATE_MEMORY  it has memory of its own, as a graphics card does
//   GPU_VENDOR       it is a GPU, with that number for its vendor
//   GPU_NAME         that holds only for a device whose name begins so
//   OPENCL_C         its version of the language
//   SLOWER           its commands seem to take that many times as long
// While the file $STALL_FILE exists, no build ends, and one that waits writes into that file.
// The text in $BUILD_LOG stands for the compiler's log.
// $DRM_FOLDER stands for /sys/class/drm, and $LAUNCH_LOG gets each launch's kernel and first row.
#include <CL/cl.h>
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool fails(const char *name)
{
    static atomic_long calls;
    const char *failing = getenv("FAILING_CALL"), *from = getenv("FAILING_FROM");
    return failing && from && strcmp(name, failing) == 0 && ++calls >= strtol(from, NULL, 10);
}

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))
#define RETURN_STATUS(name, ...) return fails(#name) ? CL_OUT_OF_RESOURCES : REAL(name)(__VA_ARGS__)
#define RETURN_OBJECT(name, ...)                \
    if (!fails(#name))                          \
        return REAL(name)(__VA_ARGS__, status); \
    if (status)                                 \
        *status = CL_OUT_OF_RESOURCES;          \
    return NULL
#define WAITING cl_uint count, const cl_event *list, cl_event *event

static const char *gpu_vendor(cl_device_id device)
{
    const char *wanted = getenv("GPU_NAME");
    char name[256] = "";
    REAL(clGetDeviceInfo)(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    return !wanted || strncmp(name, wanted, strlen(wanted)) == 0 ? getenv("GPU_VENDOR") : NULL;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                       size_t *used)
{
    const cl_int status = REAL(clGetDeviceInfo)(device, name, size, value, used);
    if (name == CL_DEVICE_HOST_UNIFIED_MEMORY && getenv("SEPARATE_MEMORY"))
        *(cl_bool *)value = CL_FALSE;
    const char *vendor = gpu_vendor(device), *language = getenv("OPENCL_C");
    if (name == CL_DEVICE_TYPE && vendor)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (name == CL_DEVICE_VENDOR_ID && vendor)
        *(cl_uint *)value = (cl_uint)strtoul(vendor, NULL, 0);
    if (name == CL_DEVICE_OPENCL_C_VERSION && language)
        snprintf(value, size, "OpenCL C %s ", language);
    return status;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t size, void *value,
                               size_t *used)
{
    const cl_int status = REAL(clGetEventProfilingInfo)(event, name, size, value, used);
    const char *factor = getenv("SLOWER");
    // Only differences count, so the upper bits may go before the product overflows.
    if (factor)
        *(cl_ulong *)value = *(cl_ulong *)value % (1ULL << 48) * strtoul(factor, NULL, 10);
    return status;
}

int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    static const char drm[] = "/sys/class/drm";
    const char *folder = getenv("DRM_FOLDER");
    char moved[PATH_MAX];
    if (folder && strncmp(pattern, drm, strlen(drm)) == 0) {
        snprintf(moved, sizeof moved, "%s%s", folder, pattern + strlen(drm));
        pattern = moved;
    }
    return REAL(glob)(pattern, flags, on_error, found);
}

static void log_launch(cl_kernel kernel, size_t first_row)
{
    const char *path = getenv("LAUNCH_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (!log)
        return;
    char name[64] = "";
    REAL(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    fprintf(log, "%s %zu\n", name, first_row);
    fclose(log);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *status)
{
    RETURN_OBJECT(clCreateCommandQueue, context, device, properties);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *status)
{
    RETURN_OBJECT(clCreateBuffer, context, flags, size, host);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status)
{
    RETURN_OBJECT(clCreateKernel, program, name);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, WAITING, cl_int *status)
{
    // Blocking maps allocate frames, in numbers that vary from run to run; they fail as "pinning".
    if (blocking)
        return fails("pinning") ? NULL
                                : REAL(clEnqueueMapBuffer)(queue, buffer, blocking, flags, offset,
                                                           size, count, list, event, status);
    RETURN_OBJECT(clEnqueueMapBuffer, queue, buffer, blocking, flags, offset, size, count, list,
                  event);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*done)(cl_program, void *), void *user)
{
    const char *stall = getenv("STALL_FILE");
    while (stall && truncate(stall, 1) == 0)
        usleep(10000);
    return REAL(clBuildProgram)(program, count, devices,
                                fails("clBuildProgram") ? "-Dsample=mistake!" : options, done,
                                user);
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t size, void *value, size_t *used)
{
    const char *log = getenv("BUILD_LOG");
    if (!log || name != CL_PROGRAM_BUILD_LOG)
        return REAL(clGetProgramBuildInfo)(program, device, name, size, value, used);
    const size_t length = (size_t)snprintf(value, size, "%s", log);
    if (used)
        *used = length + 1;
    return CL_SUCCESS;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    RETURN_STATUS(clSetKernelArg, kernel, index, size, value);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              WAITING)
{
    log_launch(kernel, offset ? offset[1] : 0);
    RETURN_STATUS(clEnqueueNDRangeKernel, queue, kernel, dimensions, offset, global, local, count,
                  list, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void *data, WAITING)
{
    RETURN_STATUS(clEnqueueWriteBuffer, queue, buffer, blocking, offset, size, data, count, list,
                  event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void *data, WAITING)
{
    RETURN_STATUS(clEnqueueReadBuffer, queue, buffer, blocking, offset, size, data, count, list,
                  event);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void *mapped, WAITING)
{
    RETURN_STATUS(clEnqueueUnmapMemObject, queue, buffer, mapped, count, list, event);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, WAITING)
{
    RETURN_STATUS(clEnqueueMarkerWithWaitList, queue, count, list, event);
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, WAITING)
{
    RETURN_STATUS(clEnqueueBarrierWithWaitList, queue, count, list, event);
}

cl_int clFlush(cl_command_queue queue)
{
    RETURN_STATUS(clFlush, queue);
}

cl_int clFinish(cl_command_queue queue)
{
    const cl_int status = REAL(clFinish)(queue);
    return fails("clFinish") ? CL_OUT_OF_RESOURCES : status;
}
