// The source frame on the device. Planes go up only when something needs them. Those of a frame
// that is there already (frame/device_pixels.h) are unpacked instead.
#pragma once

#include "device/commands.h"

typedef struct {
    lf_growing_buffer buffer;
    lf_layout layout; // luma is always at the start
    bool verbatim;    // the frame's own layout suits the kernels
    int planes;       // uploaded so far; set it to 0 for a new frame
    cl_kernel unpack;
} lf_upload;

// Makes sure that the first `planes` planes are on their way.
void lf_upload_planes(lf_upload *upload, lf_commands *commands, const AVFrame *frame,
                      const lf_format *format, int planes);
