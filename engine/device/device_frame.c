#include "device/device_frame.h"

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

AVBufferPool *lf_device_pool_create(lf_device *device, size_t size, lf_error *error)
{
    AVBufferPool *pool = av_buffer_pool_init2(size, device->context, allocate_frame, NULL);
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

bool lf_picture_copy(lf_picture *copy, const lf_picture *picture, lf_error *error)
{
    lf_picture_free(copy);
    return ((!picture->host || (copy->host = av_frame_clone(picture->host))) &&
            av_buffer_replace(&copy->device, picture->device) >= 0) ||
           lf_fail_memory(error);
}

void lf_picture_free(lf_picture *picture)
{
    av_frame_free(&picture->host);
    av_buffer_unref(&picture->device);
}

static cl_int transfer(lf_picture *picture, bool up, lf_device *device, AVFrame *staged,
                       size_t size)
{
    if (!up)
        return clEnqueueReadBuffer(device->mapping_queue, lf_device_frame_memory(picture->device),
                                   CL_TRUE, 0, size, staged->data[0], 0, NULL, NULL);
    av_frame_copy(staged, picture->host);
    picture->device = allocate_frame(device->context, size);
    return !picture->device ? CL_MEM_OBJECT_ALLOCATION_FAILURE
                            : clEnqueueWriteBuffer(device->mapping_queue,
                                                   lf_device_frame_memory(picture->device), CL_TRUE,
                                                   0, size, staged->data[0], 0, NULL, NULL);
}

bool lf_picture_make_reachable(lf_picture *picture, bool on_device, lf_device *device,
                               const lf_format *format, lf_error *error)
{
    if (!lf_picture_exists(picture) ||
        (on_device ? picture->device != NULL : picture->host != NULL))
        return true;
    lf_frame_pool *pool = lf_frame_pool_create((lf_allocator){0}, error);
    AVFrame *blank = av_frame_alloc();
    AVFrame *staged = pool && (blank || lf_fail_memory(error))
                          ? lf_frame_pool_get(pool, format, blank, error)
                          : NULL;
    const cl_int status =
        staged ? transfer(picture, on_device, device, staged, lf_layout_of(format).size)
               : CL_SUCCESS;
    const bool ok = staged && status == CL_SUCCESS;
    if (status != CL_SUCCESS)
        lf_set_cl_error(error, on_device ? "clEnqueueWriteBuffer" : "clEnqueueReadBuffer", status);
    if (ok && !on_device)
        FFSWAP(AVFrame *, picture->host, staged);
    av_frame_free(&staged);
    av_frame_free(&blank);
    lf_frame_pool_destroy(&pool);
    return ok;
}
