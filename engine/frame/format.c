#include "frame/format.h"

#include <libavutil/csp.h>
#include <libavutil/pixdesc.h>

bool lf_format_is_native(enum AVPixelFormat pixel_format)
{
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(pixel_format);
    if (!layout || (layout->flags & ~(uint64_t)AV_PIX_FMT_FLAG_PLANAR) != 0)
        return false;
    const int depth = layout->comp[0].depth;
    return av_pix_fmt_count_planes(pixel_format) == layout->nb_components &&
           layout->log2_chroma_w <= 1 && layout->log2_chroma_h <= 1 && depth >= 8 && depth <= 16 &&
           layout->comp[0].shift == 0;
}

bool lf_format_is_rgb(enum AVPixelFormat pixel_format)
{
    return av_pix_fmt_desc_get(pixel_format)->flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL);
}

static bool is_full_range(const AVFrame *frame, const AVPixFmtDescriptor *layout)
{
    if (frame->color_range != AVCOL_RANGE_UNSPECIFIED)
        return frame->color_range == AVCOL_RANGE_JPEG;
    return layout->nb_components < 3 || (layout->flags & AV_PIX_FMT_FLAG_RGB) ||
           strncmp(layout->name, "yuvj", 4) == 0;
}

static enum AVColorSpace matrix_of(const AVFrame *frame)
{
    if (frame->colorspace != AVCOL_SPC_RGB && av_csp_luma_coeffs_from_avcsp(frame->colorspace))
        return frame->colorspace;
    const bool high_definition = frame->width >= 1280 || frame->height > 576;
    const bool gray = av_pix_fmt_desc_get(frame->format)->nb_components < 3;
    return high_definition && !gray ? AVCOL_SPC_BT709 : AVCOL_SPC_SMPTE170M;
}

lf_format lf_format_of(const AVFrame *frame)
{
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(frame->format);
    const int depth = FFMIN(FFMAX(layout->comp[0].depth, 8), 16);
    const bool full_range = is_full_range(frame, layout);
    return (lf_format){
        .pixel_format = frame->format,
        .width = frame->width,
        .height = frame->height,
        .planes = layout->nb_components < 3 ? 1 : 3,
        .shift_x = layout->log2_chroma_w,
        .shift_y = layout->log2_chroma_h,
        .depth = depth,
        .sample_size = depth > 8 ? 2 : 1,
        .full_range = full_range,
        .black = full_range ? 0 : 16 << (depth - 8),
        .white = full_range ? (1 << depth) - 1 : 235 << (depth - 8),
        .neutral = 1 << (depth - 1),
        .matrix = matrix_of(frame),
    };
}

void lf_matrix_weights(enum AVColorSpace matrix, double *red, double *blue)
{
    const AVLumaCoefficients *weights = av_csp_luma_coeffs_from_avcsp(matrix);
    *red = av_q2d(weights->cr);
    *blue = av_q2d(weights->cb);
}

lf_yuv lf_format_color(const lf_format *format, uint32_t rgb)
{
    const double r = (rgb >> 16 & 255) / 255.0, g = (rgb >> 8 & 255) / 255.0;
    const double b = (rgb & 255) / 255.0;
    double kr = 0, kb = 0;
    lf_matrix_weights(format->matrix, &kr, &kb);
    const double luma = kr * r + (1 - kr - kb) * g + kb * b;
    const int top = (1 << format->depth) - 1;
    const double swing = lf_chroma_swing(format);
    return (lf_yuv){
        .y = format->black + (int)lround(luma * (format->white - format->black)),
        .u = av_clip(format->neutral + (int)lround(swing * (b - luma) / (2 - 2 * kb)), 0, top),
        .v = av_clip(format->neutral + (int)lround(swing * (r - luma) / (2 - 2 * kr)), 0, top),
    };
}

bool lf_format_equal(const lf_format *a, const lf_format *b)
{
    return a->pixel_format == b->pixel_format && a->width == b->width && a->height == b->height &&
           a->full_range == b->full_range && a->matrix == b->matrix;
}
