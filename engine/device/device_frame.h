// Frames in a device's memory, in the layout of lf_layout_of. They are counted references, which
// any thread may hold, and may outlive their pool and their device.
#pragma once

#include "device/commands.h"

// Takes the memory over, also if it fails.
AVBufferRef *lf_device_frame_wrap(cl_mem memory, size_t size);

// Release it with av_buffer_pool_uninit.
AVBufferPool *lf_device_pool_create(lf_device *device, size_t size, lf_error *error);

// A failure is noted in `commands`.
AVBufferRef *lf_device_pool_get(AVBufferPool *pool, lf_commands *commands);

static inline cl_mem lf_device_frame_memory(const AVBufferRef *frame)
{
    return (cl_mem)frame->data;
}

// A frame on the host, on the device, or on both. All zeros is none.
typedef struct {
    AVFrame *host;
    AVBufferRef *device;
} lf_picture;

static inline bool lf_picture_exists(const lf_picture *picture)
{
    return picture->host || picture->device;
}

// `copy` is freed first, and refers to the same memory.
bool lf_picture_copy(lf_picture *copy, const lf_picture *picture, lf_error *error);
void lf_picture_free(lf_picture *picture);

// Copies a picture that is only on the host to the device, or the other way, and waits for that.
bool lf_picture_make_reachable(lf_picture *picture, bool on_device, lf_device *device,
                               const lf_format *format, lf_error *error);
