// Frames in a device's memory, in the layout of lf_layout_of. They are counted references, which
// any thread may hold, and may outlive their pool and their device.
#pragma once

#include "device/commands.h"

// Takes the memory over, also if it fails.
AVBufferRef *lf_device_frame_wrap(cl_mem memory, size_t size);

// Release it with av_buffer_pool_uninit.
AVBufferPool *lf_device_pool_create(lf_device *device, const lf_format *format, lf_error *error);

// A failure is noted in `commands`.
AVBufferRef *lf_device_pool_get(AVBufferPool *pool, lf_commands *commands);

// Copies a picture that lives only on the one side to the other, and waits for that.
bool lf_picture_make_reachable(lf_picture *picture, bool on_device, lf_device *device,
                               const lf_format *format, lf_error *error);

static inline cl_mem lf_device_frame_memory(const AVBufferRef *frame)
{
    return (cl_mem)frame->data;
}
