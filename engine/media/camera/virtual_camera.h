// Feeds a Video4Linux output device, such as v4l2loopback's, which other programs see as a camera.
#pragma once

#include "core/error.h"

#include <libavutil/frame.h>

typedef struct lf_virtual_camera lf_virtual_camera;

// `model` describes the frames: 8-bit 4:2:0 with even sides. `paced` holds each frame back until
// its time, for a source that is faster than life. The path must outlive it.
lf_virtual_camera *lf_virtual_camera_open(const char *path, const AVFrame *model, AVRational rate,
                                          bool paced, lf_error *error);
void lf_virtual_camera_close(lf_virtual_camera **camera);

bool lf_virtual_camera_write(lf_virtual_camera *camera, const AVFrame *frame, double seconds,
                             lf_error *error);
