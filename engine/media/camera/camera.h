// What Video4Linux cameras offer. Capturing is left to libavdevice.
#pragma once

#include "core/memory.h"

#include <libavutil/frame.h>

typedef struct {
    const char *format; // libavdevice's name for it
    bool compressed;
    int width, height;
    AVRational fps;
} lf_camera_mode;

typedef struct {
    char name[33];
    bool gives_video, takes_video, is_multi_planar;
    LF_LIST(lf_camera_mode) modes; // the caller frees them
} lf_camera;

bool lf_is_video_device(const char *path);

// Fills in all but the modes, from an open device.
void lf_camera_identify(int fd, lf_camera *camera);

// Fails if the device is missing, forbidden, or not one that captures video.
bool lf_camera_query(const char *path, lf_camera *camera, lf_error *error);

// The largest mode up to 1080p that reaches 30 fps, or else the fastest. A size or rate in `wish`
// that is not zero must be met. Null if no mode does.
const lf_camera_mode *lf_camera_best_mode(const lf_camera *camera, lf_camera_mode wish);

// Queries and chooses; an impossible wish gets an error that lists the modes.
bool lf_camera_choose_mode(const char *path, lf_camera_mode wish, lf_camera_mode *mode,
                           lf_error *error);

// What the driver says of raw YUV frames, which libavdevice does not pass on.
typedef struct {
    bool known;
    enum AVColorSpace matrix;
    enum AVColorRange range;
} lf_camera_colors;

// Of a camera that has been set to its mode.
lf_camera_colors lf_camera_query_colors(const char *path);
void lf_camera_tag_frame(const lf_camera_colors *colors, AVFrame *frame);

// Explains the errors that cameras commonly give.
void lf_set_camera_error(lf_error *error, int code, const char *path);
