#include "backend/opencl/device_frame.h"

static void free_frame(void *opaque, uint8_t *memory)
{
    (void)opaque;
    clReleaseMemObject((cl_mem)memory);
}

static AVBufferRef *allocate_frame(void *context, size_t size)
{
    cl_mem memory = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, NULL);
    AVBufferRef *frame =
        memory ? av_buffer_create((uint8_t *)memory, size, free_frame, NULL, 0) : NULL;
    if (memory && !frame)
        clReleaseMemObject(memory);
    return frame;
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
