#include "media/scaler.h"

#include <libavutil/imgutils.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>

enum AVPixelFormat lf_without_implied_range(enum AVPixelFormat format)
{
    switch (format) {
    case AV_PIX_FMT_YUVJ420P:
        return AV_PIX_FMT_YUV420P;
    case AV_PIX_FMT_YUVJ422P:
        return AV_PIX_FMT_YUV422P;
    case AV_PIX_FMT_YUVJ444P:
        return AV_PIX_FMT_YUV444P;
    case AV_PIX_FMT_YUVJ440P:
        return AV_PIX_FMT_YUV440P;
    case AV_PIX_FMT_YUVJ411P:
        return AV_PIX_FMT_YUV411P;
    default:
        return format;
    }
}

static bool has_matrix(const lf_format *format)
{
    return format->planes == 3 && !lf_format_is_rgb(format->pixel_format);
}

static bool configure(lf_scaler *scaler, const lf_format *from, const lf_format *to, lf_rect area)
{
    static const char *const names[] = {"srcw", "srch", "src_format", "src_range",
                                        "dstw", "dsth", "dst_format", "dst_range"};
    const int source_matrix = (int)(has_matrix(from) ? from->matrix : to->matrix);
    const int target_matrix = has_matrix(to) ? (int)to->matrix : source_matrix;
    const int settings[] = {
        from->width,   from->height, lf_without_implied_range(from->pixel_format), from->full_range,
        area.w,        area.h,       lf_without_implied_range(to->pixel_format),   to->full_range,
        source_matrix, target_matrix};
    if (scaler->context && memcmp(settings, scaler->settings, sizeof settings) == 0)
        return true;
    lf_scaler_free(scaler);
    memcpy(scaler->settings, settings, sizeof settings);
    scaler->context = sws_alloc_context();
    if (!scaler->context)
        return false;
    for (size_t i = 0; i < FF_ARRAY_ELEMS(names); i++)
        av_opt_set_int(scaler->context, names[i], settings[i], 0);
    av_opt_set(scaler->context, "sws_flags", "bicubic+accurate_rnd+full_chroma_int+full_chroma_inp",
               0);
    if (sws_init_context(scaler->context, NULL, NULL) < 0) {
        lf_scaler_free(scaler);
        return false;
    }
    sws_setColorspaceDetails(scaler->context, sws_getCoefficients(source_matrix), from->full_range,
                             sws_getCoefficients(target_matrix), to->full_range, 0, 1 << 16,
                             1 << 16);
    return true;
}

bool lf_scale(lf_scaler *scaler, const AVFrame *source, AVFrame *target, lf_rect area,
              lf_error *error)
{
    const lf_format from = lf_format_of(source), to = lf_format_of(target);
    uint8_t *planes[4] = {target->data[0], target->data[1], target->data[2], target->data[3]};
    for (int plane = 0; (area.x || area.y) && plane < to.planes; plane++)
        planes[plane] = lf_sample_address(target, &to, plane, area.x >> (plane ? to.shift_x : 0),
                                          area.y >> (plane ? to.shift_y : 0));
    if (!configure(scaler, &from, &to, area) ||
        sws_scale(scaler->context, (const uint8_t *const *)source->data, source->linesize, 0,
                  source->height, planes, target->linesize) < 0)
        return lf_fail(error, "cannot convert %dx%d %s to %dx%d %s", from.width, from.height,
                       av_get_pix_fmt_name(from.pixel_format), area.w, area.h,
                       av_get_pix_fmt_name(to.pixel_format));
    return true;
}

void lf_scaler_free(lf_scaler *scaler)
{
    sws_freeContext(scaler->context);
    scaler->context = NULL;
}

AVFrame *lf_convert(lf_scaler *scaler, const AVFrame *source, enum AVPixelFormat format,
                    lf_error *error)
{
    AVFrame *target = av_frame_alloc();
    bool ok = target && av_frame_copy_props(target, source) >= 0;
    if (ok) {
        target->format = format;
        target->width = source->width;
        target->height = source->height;
        target->color_range = AVCOL_RANGE_JPEG;
    }
    ok = (ok && av_frame_get_buffer(target, 0) >= 0) || lf_fail_memory(error);
    if (!ok ||
        !lf_scale(scaler, source, target, (lf_rect){0, 0, source->width, source->height}, error))
        av_frame_free(&target);
    return target;
}

void lf_clear_frame(AVFrame *frame)
{
    const ptrdiff_t strides[4] = {frame->linesize[0], frame->linesize[1], frame->linesize[2]};
    av_image_fill_black(frame->data, strides, frame->format,
                        lf_format_of(frame).full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG,
                        frame->width, frame->height);
}
