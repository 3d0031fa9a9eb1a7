// One frame's copy on the device. A searcher and then a filter backend are given the same one, so
// that each plane goes up once, and only if something needs it. The planes of a frame that is on
// the device already (frame/device_pixels.h) are unpacked instead.
//
// Its users may have different queues and threads, but one must have finished before it is
// freed, and before the commands of the next one run. After a failure of one of them it can only be
// freed.
#pragma once

#include "device/commands.h"
#include "frame/device_pixels.h"

// All zeros is an empty one. It may be moved by assignment.
typedef struct {
    AVBufferRef *memory; // a device frame
    lf_layout layout;    // luma is always at the start
    bool verbatim;       // the frame's own layout suits the kernels
    int planes;          // that have been sent
} lf_upload;

// Leaves it empty.
void lf_upload_free(lf_upload *upload);

// What one queue needs in order to fill uploads. All zeros is a new one. Uploads may outlive it.
typedef struct {
    AVBufferPool *pool;
    size_t size; // of the pool's frames
    cl_kernel unpack;
} lf_uploader;

void lf_uploader_free(lf_uploader *uploader);

// Enqueues those of the frame's first `planes` planes that `upload` lacks.
bool lf_upload_planes(lf_upload *upload, lf_uploader *uploader, lf_commands *commands,
                      const AVFrame *frame, const lf_format *format, int planes, lf_error *error);

// Lets a hardware decoder's frames stay on the device, by cl_khr_external_memory_opaque_fd. It is
// all zeros if the device or the OpenCL loader cannot import. Any thread may use it.
lf_importer lf_device_importer(lf_device *device);
