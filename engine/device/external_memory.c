#include "device/external_memory.h"

#include "device/device_frame.h"

#include <dlfcn.h>
#include <unistd.h>

// Older headers lack these.
enum { DEVICE_UUID = 0x106A, HANDLE_OPAQUE_FD = 0x2060 };

typedef cl_mem create_function(cl_context, const cl_ulong *properties, cl_mem_flags, size_t, void *,
                               cl_int *status);
typedef cl_int hand_over_function(cl_command_queue, cl_uint, const cl_mem *, cl_uint,
                                  const cl_event *, cl_event *);

// It is from OpenCL 3.0, and the program must start with a loader for 1.2.
static create_function *find_create(void)
{
    return (create_function *)dlsym(RTLD_DEFAULT, "clCreateBufferWithProperties");
}

static AVBufferRef *import(void *self, int descriptor, size_t size, lf_error *error)
{
    const lf_device *device = self;
    const cl_ulong properties[] = {HANDLE_OPAQUE_FD, (cl_ulong)descriptor, 0};
    cl_int status = CL_SUCCESS;
    cl_mem memory =
        find_create()(device->context, properties, CL_MEM_READ_WRITE, size, NULL, &status);
    if (!memory) {
        close(descriptor);
        lf_set_cl_error(error, "clCreateBufferWithProperties", status);
        return NULL;
    }
    AVBufferRef *frame = lf_device_frame_wrap(memory, size);
    if (!frame)
        (void)lf_fail_memory(error);
    return frame;
}

lf_importer lf_device_importer(lf_device *device)
{
    lf_importer importer = {.import = import, .self = device};
    const bool can =
        lf_device_has_extension(device, "cl_khr_external_memory_opaque_fd") && find_create() &&
        clGetDeviceInfo(device->info.id, DEVICE_UUID, sizeof importer.uuid, importer.uuid, NULL) ==
            CL_SUCCESS;
    return can ? importer : (lf_importer){0};
}

static void hand_over(lf_commands *commands, const char *name, cl_mem memory)
{
    hand_over_function *call = (hand_over_function *)clGetExtensionFunctionAddressForPlatform(
        commands->device->info.platform, name);
    if (!commands->failed)
        lf_cl_check(commands, name,
                    call ? call(commands->queue, 1, &memory, 0, NULL, NULL) : CL_INVALID_OPERATION);
}

void lf_cl_acquire_external(lf_commands *commands, cl_mem memory)
{
    hand_over(commands, "clEnqueueAcquireExternalMemObjectsKHR", memory);
}

void lf_cl_release_external(lf_commands *commands, cl_mem memory)
{
    hand_over(commands, "clEnqueueReleaseExternalMemObjectsKHR", memory);
}
