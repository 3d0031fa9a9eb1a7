#include "device/upload.h"

#include "core/embed.h"
#include "device/device_frame.h"

#include <dlfcn.h>
#include <unistd.h>

LF_EMBED(unpack_source, "kernels/unpack.cl");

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

// Kernels may use imported memory only between acquiring and releasing it.
static void hand_over(lf_commands *commands, const char *name, cl_mem memory)
{
    hand_over_function *call = (hand_over_function *)clGetExtensionFunctionAddressForPlatform(
        commands->device->info.platform, name);
    if (!commands->failed)
        lf_cl_check(commands, name,
                    call ? call(commands->queue, 1, &memory, 0, NULL, NULL) : CL_INVALID_OPERATION);
}

// The kernels load this many bytes at once.
enum { LOAD_BYTES = 16 };

static size_t plane_end(const lf_layout *layout, const lf_format *format, int plane)
{
    return layout->offset[plane] +
           (size_t)layout->stride[plane] * (size_t)(lf_plane_height(format, plane) - 1) +
           (size_t)lf_plane_width(format, plane) * (size_t)format->sample_size;
}

// Whether the planes lie in order in one block, aligned well enough to be copied as they are.
static bool find_own_layout(const AVFrame *frame, const lf_format *format, lf_layout *layout)
{
    *layout = (lf_layout){0};
    for (int plane = 0; plane < format->planes; plane++) {
        if (frame->buf[1] || frame->data[plane] < frame->data[0] + layout->size)
            return false;
        layout->offset[plane] = (size_t)(frame->data[plane] - frame->data[0]);
        layout->stride[plane] = frame->linesize[plane];
        if (layout->offset[plane] % LOAD_BYTES || layout->stride[plane] % LOAD_BYTES)
            return false;
        layout->size = plane_end(layout, format, plane);
    }
    layout->size += LOAD_BYTES;
    return true;
}

static void write_plane(const lf_upload *upload, lf_commands *commands, const AVFrame *frame,
                        const lf_format *format, int plane)
{
    const size_t stride = (size_t)upload->layout.stride[plane],
                 offset = upload->layout.offset[plane];
    const size_t target[] = {offset % stride, offset / stride, 0}, source[] = {0, 0, 0};
    const size_t extent[] = {(size_t)lf_plane_width(format, plane) * (size_t)format->sample_size,
                             (size_t)lf_plane_height(format, plane), 1};
    (void)LF_ENQUEUE(commands, clEnqueueWriteBufferRect, lf_device_frame_memory(upload->memory),
                     CL_FALSE, target, source, extent, stride, 0, (size_t)frame->linesize[plane], 0,
                     frame->data[plane], 0, NULL, lf_cl_event(commands));
}

static void unpack_planes(const lf_upload *upload, lf_uploader *uploader, lf_commands *commands,
                          const lf_device_pixels *pixels, const lf_format *format, int planes)
{
    if (!uploader->unpack)
        uploader->unpack =
            lf_cl_kernel(commands, unpack_source,
                         format->sample_size == 1 ? "-Dsample=uchar" : "-Dsample=ushort", "unpack");
    cl_mem surface = lf_device_frame_memory(pixels->imported);
    const lf_layout *from = &pixels->layout, *to = &upload->layout;
    hand_over(commands, "clEnqueueAcquireExternalMemObjectsKHR", surface);
    for (int plane = upload->planes; plane < planes; plane++) {
        const int stored = lf_stored_planes(pixels->packing, plane + 1) - 1;
        const int width = lf_plane_width(format, plane), height = lf_plane_height(format, plane);
        lf_cl_launch(
            commands, uploader->unpack, (lf_extent){lf_divide_up(width, 8), height},
            (lf_extent){32, 4},
            LF_ARGUMENTS(LF_MEMORY(surface),
                         LF_VECTOR(cl_int2, (cl_int)from->offset[stored], from->stride[stored]),
                         LF_INT(pixels->packing.interleaves_chroma ? plane - 1 : -1),
                         LF_INT(pixels->packing.shift),
                         LF_MEMORY(lf_device_frame_memory(upload->memory)),
                         LF_VECTOR(cl_int2, (cl_int)to->offset[plane], to->stride[plane]),
                         LF_VECTOR(cl_int2, width, height)));
    }
    hand_over(commands, "clEnqueueReleaseExternalMemObjectsKHR", surface);
}

static bool take_memory(lf_upload *upload, lf_uploader *uploader, lf_commands *commands,
                        lf_error *error)
{
    const size_t size = upload->layout.size + (size_t)upload->layout.stride[0];
    if (!uploader->pool || size > uploader->size) {
        av_buffer_pool_uninit(&uploader->pool);
        uploader->size = size;
        if (!(uploader->pool = lf_device_pool_create(commands->device, size, error)))
            return false;
    }
    upload->memory = lf_device_pool_get(uploader->pool, commands);
    return lf_commands_ok(commands, error);
}

bool lf_upload_planes(lf_upload *upload, lf_uploader *uploader, lf_commands *commands,
                      const AVFrame *frame, const lf_format *format, int planes, lf_error *error)
{
    if (upload->planes >= planes)
        return true;
    commands->stage = LF_STAGE_UPLOAD;
    const lf_device_pixels *on_device = lf_frame_device_pixels(frame);
    if (!upload->memory) {
        upload->verbatim = !on_device && find_own_layout(frame, format, &upload->layout);
        if (!upload->verbatim)
            upload->layout = lf_layout_of(format);
        if (!take_memory(upload, uploader, commands, error))
            return false;
    }
    if (on_device) {
        unpack_planes(upload, uploader, commands, on_device, format, planes);
    } else if (upload->verbatim) {
        const size_t begin = upload->layout.offset[upload->planes];
        lf_cl_write(commands, lf_device_frame_memory(upload->memory), begin,
                    plane_end(&upload->layout, format, planes - 1) - begin, frame->data[0] + begin);
    } else {
        for (int plane = upload->planes; plane < planes; plane++)
            write_plane(upload, commands, frame, format, plane);
    }
    upload->planes = planes;
    return lf_commands_ok(commands, error);
}

void lf_upload_free(lf_upload *upload)
{
    av_buffer_unref(&upload->memory);
    *upload = (lf_upload){0};
}

void lf_uploader_free(lf_uploader *uploader)
{
    av_buffer_pool_uninit(&uploader->pool);
}
