#include "device/device.h"

#include <CL/cl_gl.h>
#include <libavutil/avstring.h>
#include <math.h>
#include <stdio.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64 };

static const char *status_name(cl_int status)
{
#define NAME(code) \
    case code:     \
        return #code
    switch (status) {
        NAME(CL_DEVICE_NOT_AVAILABLE);
        NAME(CL_COMPILER_NOT_AVAILABLE);
        NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        NAME(CL_OUT_OF_RESOURCES);
        NAME(CL_OUT_OF_HOST_MEMORY);
        NAME(CL_BUILD_PROGRAM_FAILURE);
        NAME(CL_MAP_FAILURE);
        NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        NAME(CL_INVALID_VALUE);
        NAME(CL_INVALID_CONTEXT);
        NAME(CL_INVALID_COMMAND_QUEUE);
        NAME(CL_INVALID_BUFFER_SIZE);
        NAME(CL_INVALID_WORK_GROUP_SIZE);
        NAME(CL_INVALID_OPERATION);
        NAME(CL_INVALID_GL_OBJECT);
    default:
        return "error";
    }
#undef NAME
}

void lf_set_cl_error(lf_error *error, const char *call, cl_int status)
{
    lf_set_error(error, LF_ERROR_DEVICE, "OpenCL: %s failed with %s (%d)", call,
                 status_name(status), status);
}

static bool mentions(cl_device_id id, cl_device_info property, const char *words)
{
    char text[16384] = "";
    clGetDeviceInfo(id, property, sizeof text, text, NULL);
    return strstr(text, words) != NULL;
}

static bool denies(cl_device_id id, cl_device_info property)
{
    cl_bool answer = CL_TRUE;
    clGetDeviceInfo(id, property, sizeof answer, &answer, NULL);
    return !answer;
}

static const char *find_flaw(cl_device_id id)
{
    if (denies(id, CL_DEVICE_AVAILABLE))
        return "its driver says that it is not available";
    if (denies(id, CL_DEVICE_COMPILER_AVAILABLE))
        return "its driver has no compiler";
    if (mentions(id, CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.0") ||
        mentions(id, CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.1"))
        return "its driver is older than OpenCL C 1.2";
    if (mentions(id, CL_DEVICE_PROFILE, "EMBEDDED") &&
        !mentions(id, CL_DEVICE_EXTENSIONS, "cles_khr_int64"))
        return "it has no 64-bit integers";
    return NULL;
}

static lf_device_info describe(cl_platform_id platform, cl_device_id id, int number)
{
    lf_device_info info = {.platform = platform, .id = id, .number = number, .flaw = find_flaw(id)};
    cl_device_type type = 0;
    cl_bool unified = CL_FALSE;
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof info.platform_name, info.platform_name,
                      NULL);
    clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof info.name, info.name, NULL);
    clGetDeviceInfo(id, CL_DRIVER_VERSION, sizeof info.driver, info.driver, NULL);
    clGetDeviceInfo(id, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    clGetDeviceInfo(id, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified, NULL);
    clGetDeviceInfo(id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof(cl_uint), &info.compute_units, NULL);
    clGetDeviceInfo(id, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof(cl_ulong), &info.memory_bytes, NULL);
    clGetDeviceInfo(id, CL_DEVICE_LOCAL_MEM_SIZE, sizeof(cl_ulong), &info.local_memory_bytes, NULL);
    clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof(size_t), &info.most_group_items,
                    NULL);
    clGetDeviceInfo(id, CL_DEVICE_VENDOR_ID, sizeof info.vendor, &info.vendor, NULL);
    // Simulators claim every type at once.
    info.is_gpu = (type & CL_DEVICE_TYPE_GPU) && !(type & CL_DEVICE_TYPE_CPU);
    info.kind = info.is_gpu ? "GPU" : type & CL_DEVICE_TYPE_CPU ? "CPU" : "accelerator";
    info.shares_memory = unified;
    info.is_pocl_5 = strcmp(info.platform_name, "Portable Computing Language") == 0 &&
                     strncmp(info.driver, "5.", 2) == 0;
    return info;
}

static bool list_devices(lf_device_list *list, lf_error *error)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return true;
    for (cl_uint i = 0; i < FFMIN(platform_count, MAX_PLATFORMS); i++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint count = 0;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count) !=
            CL_SUCCESS)
            continue;
        for (cl_uint j = 0; j < FFMIN(count, MAX_DEVICES); j++) {
            const lf_device_info info = describe(platforms[i], ids[j], list->count);
            if (!lf_list_push(list, info, error))
                return false;
        }
    }
    return true;
}

bool lf_devices_list(lf_device_list *list, lf_error *error)
{
    // A driver sets itself up at the first such call, and PoCL crashes if another one comes then.
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const bool ok = list_devices(list, error);
    pthread_mutex_unlock(&lock);
    return ok;
}

static bool is_wanted(const lf_device_info *info, const char *wanted)
{
    if (!wanted)
        return true;
    char *end = NULL;
    const long number = strtol(wanted, &end, 10);
    if (end != wanted && !*end && number < MAX_DEVICES)
        return number == info->number;
    return av_stristr(info->name, wanted) || av_stristr(info->platform_name, wanted);
}

static int preference(const lf_device_info *info)
{
    return info->flaw ? -1 : info->is_gpu ? 2 - info->shares_memory : 0;
}

bool lf_device_choose(const char *wanted, lf_device_info *info, lf_error *error)
{
    lf_device_list list = {0};
    const bool listed = lf_devices_list(&list, error);
    bool found = false;
    char choices[1024] = "";
    for (int i = 0; listed && i < list.count; i++) {
        const lf_device_info *candidate = &list.items[i];
        av_strlcatf(choices, sizeof choices, "%s%d (%s)", i ? ", " : "", i, candidate->name);
        if (is_wanted(candidate, wanted) && (!found || preference(candidate) > preference(info))) {
            *info = *candidate;
            found = true;
        }
    }
    free(list.items);
    if (listed && list.count == 0)
        return lf_fail(error, "no OpenCL device is installed");
    if (found && info->flaw)
        return lf_fail(error, "OpenCL cannot use %s: %s; see `lumafuse devices`", info->name,
                       info->flaw);
    return listed &&
           (found || lf_fail_usage(error, "no OpenCL device matches '%s'; the devices are: %s",
                                   wanted, choices));
}

bool lf_device_find_cpu(lf_device_info *info)
{
    lf_device_list list = {0};
    lf_error ignored;
    bool found = false;
    for (int i = lf_devices_list(&list, &ignored) ? list.count : 0; i-- > 0;) {
        if (!list.items[i].flaw && strcmp(list.items[i].kind, "CPU") == 0) {
            *info = list.items[i];
            found = true;
        }
    }
    free(list.items);
    return found;
}

void lf_device_describe(const lf_device_info *info, char *text, size_t size)
{
    snprintf(text, size, "%s (OpenCL %s)", info->name, info->kind);
}

static cl_context create_context(const lf_device_info *info, const lf_gl_handles *gl,
                                 cl_int *status)
{
    const cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM,
        (cl_context_properties)info->platform,
        gl->context ? CL_GL_CONTEXT_KHR : 0,
        (cl_context_properties)gl->context,
        gl->egl_display ? CL_EGL_DISPLAY_KHR : CL_GLX_DISPLAY_KHR,
        (cl_context_properties)(gl->egl_display ? gl->egl_display : gl->glx_display),
        0,
    };
    return clCreateContext(properties, 1, &info->id, NULL, NULL, status);
}

double lf_device_guess_speed(const lf_device_info *info)
{
    return !info->is_gpu ? INFINITY : info->shares_memory ? 1 : 10;
}

lf_device *lf_device_open(const lf_device_info *info, const lf_device_options *options,
                          lf_error *error)
{
    lf_device *device = lf_alloc(1, sizeof *device, error);
    if (!device)
        return NULL;
    *device = (lf_device){.info = *info,
                          .options = *options,
                          .programs.lock = PTHREAD_MUTEX_INITIALIZER,
                          .launching = PTHREAD_MUTEX_INITIALIZER,
                          .tunings.lock = PTHREAD_MUTEX_INITIALIZER,
                          .pixels_per_ms = 5e5 * lf_device_guess_speed(info)};
    // Its usual way of running work groups crashes its compiler on the search's kernels.
    if (info->is_pocl_5)
        setenv("POCL_WORK_GROUP_METHOD", "cbs", 0);
    cl_int status = CL_SUCCESS;
    if (options->gl.context)
        device->context = create_context(info, &options->gl, &status);
    device->has_gl_context = device->context != NULL;
    if (!device->context)
        device->context = create_context(info, &(lf_gl_handles){0}, &status);
    if (options->interactive && lf_device_has_extension(device, "cl_nv_device_attribute_query"))
        device->precompile_context = create_context(info, &(lf_gl_handles){0}, NULL);
    if (device->context)
        device->mapping_queue = clCreateCommandQueue(device->context, info->id, 0, &status);
    if (!device->mapping_queue) {
        lf_set_cl_error(error, device->context ? "clCreateCommandQueue" : "clCreateContext",
                        status);
        lf_device_close(&device);
    }
    return device;
}

void lf_device_close(lf_device **device)
{
    lf_device *self = *device;
    if (!self)
        return;
    for (int i = 0; i < self->programs.count; i++)
        clReleaseProgram(self->programs.items[i].program);
    free(self->programs.items);
    free(self->tunings.items);
    if (self->progress)
        clReleaseMemObject(self->progress);
    if (self->mapping_queue)
        clReleaseCommandQueue(self->mapping_queue);
    if (self->precompile_context)
        clReleaseContext(self->precompile_context);
    if (self->context)
        clReleaseContext(self->context);
    free(self);
    *device = NULL;
}

bool lf_device_has_extension(const lf_device *device, const char *name)
{
    return mentions(device->info.id, CL_DEVICE_EXTENSIONS, name);
}

static void free_pinned(void *opaque, uint8_t *data)
{
    (void)data;
    lf_pinned_block *block = opaque;
    if (block->mapped) {
        clEnqueueUnmapMemObject(block->queue, block->memory, block->mapped, 0, NULL, NULL);
        clFinish(block->queue);
    }
    if (block->memory)
        clReleaseMemObject(block->memory);
    clReleaseCommandQueue(block->queue);
    free(block);
}

static AVBufferRef *allocate_pinned(void *self, size_t size)
{
    const lf_device *device = self;
    lf_pinned_block *block = calloc(1, sizeof *block);
    if (!block)
        return NULL;
    block->queue = device->mapping_queue;
    clRetainCommandQueue(block->queue);
    block->memory = clCreateBuffer(device->context, CL_MEM_ALLOC_HOST_PTR, size, NULL, NULL);
    if (block->memory)
        block->mapped =
            clEnqueueMapBuffer(block->queue, block->memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                               size, 0, NULL, NULL, NULL);
    AVBufferRef *buffer =
        block->mapped ? av_buffer_create(block->mapped, size, free_pinned, block, 0) : NULL;
    if (!buffer)
        free_pinned(block, NULL);
    return buffer;
}

lf_allocator lf_device_allocator(lf_device *device)
{
    return (lf_allocator){allocate_pinned, device};
}

AVBufferRef *lf_device_host_buffer(lf_device *device, size_t size, lf_error *error)
{
    const lf_allocator pinned = lf_device_allocator(device);
    AVBufferRef *buffer = pinned.allocate(pinned.self, size);
    if (!buffer && !(buffer = av_buffer_alloc(size)))
        lf_set_memory_error(error);
    return buffer;
}
