#include "backend/opencl/device_frame.h"

static void free_frame(void *opaque, uint8_t *memory)
{
    (void)opaque;
    clReleaseMemObject((cl_mem)memory);
}

AVBufferRef *lf_device_frame_wrap(cl_mem memory, size_t size)
{
    AVBufferRef *frame = av_buffer_create((uint8_t *)memory, size, free_frame, NULL, 0);
    if (!frame)
        clReleaseMemObject(memory);
    return frame;
}

static AVBufferRef *allocate_frame(void *context, size_t size)
{
    cl_mem memory = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, NULL);
    return memory ? lf_device_frame_wrap(memory, size) : NULL;
}

AVBufferPool *lf_device_pool_create(lf_device *device, const lf_format *format, lf_error *error)
{
    AVBufferPool *pool =
        av_buffer_pool_init2(lf_layout_of(format).size, device->context, allocate_frame, NULL);
    if (!pool)
        (void)lf_fail_memory(error);
    return pool;
}

AVBufferRef *lf_device_pool_get(AVBufferPool *pool, lf_commands *commands)
{
    AVBufferRef *frame = av_buffer_pool_get(pool);
    lf_cl_check(commands, "clCreateBuffer", frame ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE);
    return frame;
}
