// Decoding on a device, through FFmpeg's hardware contexts. It gives the frames that software
// would, and fails where it cannot be sure of that.
#pragma once

#include "frame/device_pixels.h"

#include <libavcodec/avcodec.h>

typedef enum {
    LF_HWACCEL_NONE,
    LF_HWACCEL_AUTO,
    LF_HWACCEL_CUDA,
    LF_HWACCEL_VAAPI,
} lf_hwaccel_kind;

typedef struct {
    lf_hwaccel_kind kind;
    lf_importer importer; // if set, frames may have their pixels on that device alone
} lf_hwaccel_options;

typedef struct lf_hwaccel lf_hwaccel;

// Opens a device for that video. The kind is not `none`.
lf_hwaccel *lf_hwaccel_open(const lf_hwaccel_options *options, const AVCodecParameters *stream,
                            lf_notifier notifier, lf_error *error);
void lf_hwaccel_close(lf_hwaccel **hwaccel);

// The decoder to use, and what its context needs before it is opened. A context that has been given
// a number of threads counts as one of several.
const AVCodec *lf_hwaccel_decoder(const lf_hwaccel *hwaccel);
bool lf_hwaccel_configure(const lf_hwaccel *hwaccel, AVCodecContext *codec);

// Replaces a frame of that decoder with one in the pool, of the format that software gives.
bool lf_hwaccel_convert(lf_hwaccel *hwaccel, const AVCodecContext *codec, lf_frame_pool *pool,
                        AVFrame *frame, lf_error *error);

// Such as "cuda, direct" or "vaapi, downloaded".
const char *lf_hwaccel_describe(const lf_hwaccel *hwaccel);

// How many videos the device decodes side by side.
int lf_hwaccel_count_engines(const lf_hwaccel *hwaccel);

// The first GPU from render node number `*node` on that has a VA-API driver, or null. `*node`
// begins at 0, and is moved past that GPU.
AVBufferRef *lf_open_next_vaapi_device(int *node);

// Whether the first parameter set has no chroma. FFmpeg calls such video 4:2:0.
bool lf_h264_is_monochrome(const AVCodecParameters *parameters);
