// What the samples of a frame mean. Frames are AVFrames in planar YUV or gray, 8 to 16 bits deep.
#pragma once

#include "frame/rect.h"

#include <libavutil/frame.h>
#include <libavutil/pixfmt.h>

enum { LF_MAX_SIDE = 16384 };

typedef struct {
    enum AVPixelFormat pixel_format;
    int width, height;
    int planes;           // 1 for gray, else 3
    int shift_x, shift_y; // log2 of the chroma subsampling: 0 or 1
    int depth;
    int sample_size; // bytes
    bool full_range;
    bool is_interlaced; // of one frame; lf_format_of leaves it false
    int black, white, neutral;
    enum AVColorSpace matrix; // never unspecified: untagged video gets the usual one for its size
} lf_format;

typedef struct {
    int y, u, v;
} lf_yuv;

// Whether the kernels take this pixel format as it is.
bool lf_format_is_native(enum AVPixelFormat pixel_format);

// A palette counts as RGB.
bool lf_format_is_rgb(enum AVPixelFormat pixel_format);

// Reads the size, pixel format and colour tags; the frame needs no data.
lf_format lf_format_of(const AVFrame *frame);

bool lf_format_equal(const lf_format *a, const lf_format *b);

static inline int lf_plane_width(const lf_format *format, int plane)
{
    return plane ? AV_CEIL_RSHIFT(format->width, format->shift_x) : format->width;
}

static inline int lf_plane_height(const lf_format *format, int plane)
{
    return plane ? AV_CEIL_RSHIFT(format->height, format->shift_y) : format->height;
}

static inline lf_rect lf_frame_bounds(const AVFrame *frame)
{
    return (lf_rect){0, 0, frame->width, frame->height};
}

static inline lf_rect lf_format_bounds(const lf_format *format)
{
    return (lf_rect){0, 0, format->width, format->height};
}

// The samples of a plane that an area of the picture touches.
static inline lf_rect lf_plane_area(const lf_format *format, int plane, lf_rect area)
{
    const int shift_x = plane ? format->shift_x : 0, shift_y = plane ? format->shift_y : 0;
    const int x = area.x >> shift_x, y = area.y >> shift_y;
    return (lf_rect){x, y, AV_CEIL_RSHIFT(area.x + area.w, shift_x) - x,
                     AV_CEIL_RSHIFT(area.y + area.h, shift_y) - y};
}

// Grows it to whole samples of chroma. In interlaced video a row of chroma serves every other row
// of luma, so `by_fields` doubles the height of the grid.
static inline lf_rect lf_rect_to_grid(lf_rect rect, const lf_format *format, bool by_fields)
{
    const int step_x = 1 << format->shift_x, step_y = 1 << format->shift_y * (1 + by_fields);
    const int x = rect.x & -step_x, y = rect.y & -step_y;
    return (lf_rect){x, y, FFALIGN(rect.x + rect.w, step_x) - x,
                     FFALIGN(rect.y + rect.h, step_y) - y};
}

static inline uint8_t *lf_sample_address(const AVFrame *frame, const lf_format *format, int plane,
                                         int x, int y)
{
    return frame->data[plane] + (ptrdiff_t)y * frame->linesize[plane] +
           (ptrdiff_t)x * format->sample_size;
}

// In an array of samples of 1 or 2 bytes each.
static inline int lf_read_sample(const void *samples, int size, ptrdiff_t index)
{
    return size == 1 ? ((const uint8_t *)samples)[index] : ((const uint16_t *)samples)[index];
}

static inline void lf_write_sample(void *samples, int size, ptrdiff_t index, int value)
{
    if (size == 1)
        ((uint8_t *)samples)[index] = (uint8_t)value;
    else
        ((uint16_t *)samples)[index] = (uint16_t)value;
}

static inline int lf_sample(const AVFrame *frame, const lf_format *format, int plane, int x, int y)
{
    return lf_read_sample(lf_sample_address(frame, format, plane, x, y), format->sample_size, 0);
}

// The 0 to 255 value that search and threshold see.
static inline uint8_t lf_gray_level(const lf_format *format, int luma)
{
    const int range = format->white - format->black;
    return (uint8_t)((av_clip(luma - format->black, 0, range) * 510 + range) / (2 * range));
}

// The span of the chroma samples, as white - black is that of luma.
static inline int lf_chroma_swing(const lf_format *format)
{
    return format->full_range ? (1 << format->depth) - 1 : 224 << (format->depth - 8);
}

// A pixel's width over its height; square if the frame does not say.
static inline double lf_pixel_aspect(const AVFrame *frame)
{
    return frame->sample_aspect_ratio.num > 0 ? av_q2d(frame->sample_aspect_ratio) : 1;
}

// Seconds from the start of the input; 0 for a frame that no source made.
static inline double lf_frame_time(const AVFrame *frame)
{
    return frame->time_base.num > 0 ? (double)frame->pts * av_q2d(frame->time_base) : 0;
}

typedef struct {
    const AVFrame *pixels;
    int64_t index;         // counted from the run's first frame; -1 where a seek has lost count
    double time, duration; // seconds
} lf_timed_frame;

static inline double lf_frame_end(const lf_timed_frame *frame)
{
    return frame->time + frame->duration;
}

// The weights of red and blue in luma.
void lf_matrix_weights(enum AVColorSpace matrix, double *red, double *blue);

// `rgb` is 0xRRGGBB.
lf_yuv lf_format_color(const lf_format *format, uint32_t rgb);
