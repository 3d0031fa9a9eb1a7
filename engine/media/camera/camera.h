// Chooses a camera's mode, and feeds virtual cameras. Capturing is left to libavdevice.
#pragma once

#include "core/os/v4l2.h"

#include <libavutil/frame.h>

// Fails if the device is missing, forbidden, or not one that captures video.
bool lf_camera_query(const char *path, lf_camera *camera, lf_error *error);

// The largest mode up to 1080p that reaches 30 fps, or else the fastest. A size or rate in `wish`
// that is not zero must be met. Null if no mode does.
const lf_camera_mode *lf_camera_best_mode(const lf_camera *camera, lf_camera_mode wish);

// Queries and chooses; an impossible wish gets an error that lists the modes.
bool lf_camera_choose_mode(const char *path, lf_camera_mode wish, lf_camera_mode *mode,
                           lf_error *error);

void lf_camera_tag_frame(const lf_camera_colors *colors, AVFrame *frame);

// Explains the errors that cameras commonly give.
void lf_set_camera_error(lf_error *error, int code, const char *path);

// Converts a device's recent timestamp, in microseconds, to the clock of lf_now_ms(). Cameras use
// the monotonic clock, and screens and microphones the wall clock. NaN if it fits neither.
double lf_capture_time(int64_t stamp);

// An output device, such as v4l2loopback's, which other programs see as a camera.
typedef struct lf_virtual_camera lf_virtual_camera;

// `prototype` describes the frames: 8-bit 4:2:0 with even sides. `paced` holds each frame back
// until its time, for a source that runs faster than real time. The path must outlive it.
lf_virtual_camera *lf_virtual_camera_open(const char *path, const AVFrame *prototype,
                                          AVRational rate, bool paced, lf_error *error);
void lf_virtual_camera_close(lf_virtual_camera **camera);

bool lf_virtual_camera_write(lf_virtual_camera *camera, const AVFrame *frame, double seconds,
                             lf_error *error);
