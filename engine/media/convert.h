// Converts frames between sizes, pixel formats and transfer functions.
#pragma once

#include "frame/pool.h"

// swscale, told the range and matrix of both sides, which it would otherwise guess. All zeros is a
// fresh one. It adapts when the formats change.
typedef struct {
    struct SwsContext *context;
    int settings[10];
} lf_scaler;

// Converts `source` into `area` of `target`; an area short of the whole needs a planar target.
bool lf_scale(lf_scaler *scaler, const AVFrame *source, AVFrame *target, lf_rect area,
              lf_error *error);
void lf_scaler_free(lf_scaler *scaler);

// A new frame with the size, timestamp and tags of `source` in another pixel format, in full range.
AVFrame *lf_convert(lf_scaler *scaler, const AVFrame *source, enum AVPixelFormat format,
                    lf_error *error);

// Copies the colour tags and the pixel aspect.
void lf_copy_picture_tags(AVFrame *frame, const AVFrame *from);

// Paints a whole frame of a native format black.
void lf_clear_frame(AVFrame *frame);

// The same layout without the range that the old JPEG formats imply.
enum AVPixelFormat lf_without_implied_range(enum AVPixelFormat format);

static inline bool lf_is_hdr(const AVFrame *frame)
{
    return frame->color_trc == AVCOL_TRC_SMPTE2084 || frame->color_trc == AVCOL_TRC_ARIB_STD_B67;
}

// HDR (PQ or HLG) to a new RGB24 frame in sRGB. shaders/video.frag uses the same curve.
AVFrame *lf_tone_map(lf_scaler *scaler, const AVFrame *frame, lf_error *error);

// Converts one colour, from 0 to 1, to HDR. It undoes that curve if the colour `was_tone_mapped`,
// and otherwise puts white at reference white.
void lf_color_to_hdr(double rgb[3], enum AVColorTransferCharacteristic transfer,
                     bool was_tone_mapped);
