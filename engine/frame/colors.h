// Conversions of rows: between RGB and YUV, and from luma to gray levels.
#pragma once

#include "core/simd.h"
#include "frame/format.h"

typedef struct {
    int step; // the bytes of a packed pixel: 3 or 4
    bool is_bgr;
} lf_rgb_layout;

// The planes are in full range by BT.601. Both directions give the bytes that FFmpeg 5.1 does, so
// that a picture in memory has the same results as in a file.
typedef struct {
    // Chroma may be null. Returns whether every fourth byte is 255, if there are any.
    bool (*to_yuv)(uint8_t *const planes[3], const uint8_t *pixels, int count,
                   lf_rgb_layout layout);
    void (*from_yuv)(uint8_t *pixels, const uint8_t *const planes[3], int count,
                     lf_rgb_layout layout);
    // Gray levels of `count` 8-bit samples in limited range.
    void (*expand_range)(uint8_t *levels, const uint8_t *luma, int count);
} lf_color_functions;

LF_SIMD_TABLES(lf_color_functions, lf_color_functions)

// Writes the gray levels of `area`, which lies inside the frame.
void lf_read_gray_levels(lf_simd simd, uint8_t *levels, ptrdiff_t stride, const AVFrame *frame,
                         const lf_format *format, lf_rect area);
