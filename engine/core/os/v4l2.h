// Asks Video4Linux devices what they offer, and sets up those that take video.
#pragma once

#include "core/memory.h"

#include <libavutil/pixfmt.h>
#include <libavutil/rational.h>
#include <stdint.h>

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

// The path that a video device with this index, from 0, would have. False past the last index.
bool lf_video_device_path(int index, char path[32]);

// Fills in all but the modes, from an open device.
void lf_camera_identify(int fd, lf_camera *camera);

// Where the driver has a range of sizes or rates, the usual ones and those of `wish` are listed.
bool lf_camera_list_modes(int fd, lf_camera *camera, lf_camera_mode wish, lf_error *error);

// What the driver says of raw YUV frames, which libavdevice does not pass on.
typedef struct {
    bool known;
    enum AVColorSpace matrix;
    enum AVColorRange range;
} lf_camera_colors;

// Call it after the camera has been set to its mode.
lf_camera_colors lf_camera_query_colors(const char *path);

// The format that an output device has taken.
typedef struct {
    bool is_as_asked;
    int width, height, stride;
    uint32_t fourcc;
} lf_camera_output;

// Asks for 8-bit 4:2:0 at that size and rate. If the driver refuses, errno has the cause.
bool lf_camera_set_output(int fd, lf_camera_mode mode, bool is_bt709, lf_camera_output *given);
