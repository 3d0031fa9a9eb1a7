#include "pictures.h"

#include "frame/colors.h"
#include "frame/device_pixels.h"
#include "media/convert.h"
#include "media/original.h"

#include <libavutil/imgutils.h>
#include <libavutil/pixdesc.h>
#include <stdatomic.h>

enum { TASK_ROWS = 32 };

static const enum AVPixelFormat pixel_formats[] = {
    AV_PIX_FMT_GRAY8,   AV_PIX_FMT_RGB24,   AV_PIX_FMT_BGR24,  AV_PIX_FMT_RGBA,
    AV_PIX_FMT_BGRA,    AV_PIX_FMT_RGB0,    AV_PIX_FMT_BGR0,   AV_PIX_FMT_NV12,
    AV_PIX_FMT_YUV420P, AV_PIX_FMT_YUV422P, AV_PIX_FMT_YUV444P};

static void free_nothing(void *opaque,
                         uint8_t *data) // NOLINT(readability-non-const-parameter): FFmpeg's type
{
    (void)opaque;
    (void)data;
}

static bool check_picture(const lumafuse_picture *picture, lf_error *error)
{
    if (!picture || (unsigned)picture->format >= LF_COUNT(pixel_formats))
        return lf_fail_usage(error, "a picture with a lumafuse_format is needed");
    const int width = picture->width, height = picture->height, matrix = picture->matrix;
    if (FFMIN(width, height) < 1 || FFMAX(width, height) > LF_MAX_SIDE ||
        av_image_check_size((unsigned)width, (unsigned)height, AV_LOG_TRACE, NULL) < 0)
        return lf_fail_usage(
            error,
            "the picture is %dx%d; it can have 1 to %d pixels a side, and about 264 million in all",
            width, height, LF_MAX_SIDE);
    if (matrix != 0 && matrix != 601 && matrix != 709 && matrix != 2020)
        return lf_fail_usage(error, "the matrix is 601, 709 or 2020, not %d", matrix);
    for (int i = 0; i < av_pix_fmt_count_planes(pixel_formats[picture->format]); i++) {
        const int row = av_image_get_linesize(pixel_formats[picture->format], width, i);
        const ptrdiff_t stride = picture->strides[i];
        if (!picture->planes[i] || (stride > -row && stride < row) || stride < -INT_MAX ||
            stride > INT_MAX)
            return lf_fail_usage(
                error, "plane %d needs an address, and a stride of at least %d bytes, not %td", i,
                row, stride);
    }
    return true;
}

AVFrame *view_picture(const lumafuse_picture *picture, lf_error *error)
{
    if (!check_picture(picture, error))
        return NULL;
    AVFrame *view = av_frame_alloc();
    // With a buffer, a clone shares the pixels.
    if (!view || !(view->buf[0] = av_buffer_create(picture->planes[0], 0, free_nothing, NULL, 0))) {
        av_frame_free(&view);
        (void)lf_fail_memory(error);
        return NULL;
    }
    view->format = pixel_formats[picture->format];
    view->width = picture->width;
    view->height = picture->height;
    for (int i = 0; i < av_pix_fmt_count_planes(view->format); i++) {
        view->data[i] = picture->planes[i];
        view->linesize[i] = (int)picture->strides[i];
    }
    const bool is_yuv = picture->format >= LUMAFUSE_NV12;
    const int matrix = is_yuv ? picture->matrix : 601;
    view->color_range = is_yuv && !picture->full_range ? AVCOL_RANGE_MPEG : AVCOL_RANGE_JPEG;
    view->colorspace = matrix == 601    ? AVCOL_SPC_SMPTE170M
                       : matrix == 709  ? AVCOL_SPC_BT709
                       : matrix == 2020 ? AVCOL_SPC_BT2020_NCL
                                        : lf_format_of(view).matrix;
    return view;
}

lf_format imported_format(const AVFrame *view, bool has_chroma)
{
    AVFrame model = *view;
    model.format = !has_chroma                       ? AV_PIX_FMT_GRAY8
                   : lf_format_is_rgb(view->format)  ? AV_PIX_FMT_YUV444P
                   : view->format == AV_PIX_FMT_NV12 ? AV_PIX_FMT_YUV420P
                                                     : view->format;
    return lf_format_of(&model);
}

static uint8_t *row_of(const AVFrame *frame, int plane, int y)
{
    return frame->data[plane] ? frame->data[plane] + (ptrdiff_t)y * frame->linesize[plane] : NULL;
}

static lf_rgb_layout layout_of(const AVFrame *view)
{
    const AVComponentDescriptor *red = av_pix_fmt_desc_get(view->format)->comp;
    return (lf_rgb_layout){red->step, red->offset > 0};
}

typedef struct {
    const AVFrame *view, *frame;
    const lf_color_functions *functions;
    atomic_bool is_transparent;
} importer;

static void import_band(void *context, int band, int thread)
{
    (void)thread;
    importer *self = context;
    const AVFrame *view = self->view, *frame = self->frame;
    const int top = band * TASK_ROWS, bottom = FFMIN(top + TASK_ROWS, view->height);
    if (!lf_format_is_rgb(view->format)) {
        const lf_surface surface = lf_surface_of(
            view, (lf_packing){.interleaves_chroma = view->format == AV_PIX_FMT_NV12});
        lf_surface_unpack(&surface, frame, (lf_rect){0, top, view->width, bottom - top},
                          lf_format_of(frame).planes);
        return;
    }
    bool is_opaque = true;
    for (int y = top; y < bottom; y++)
        is_opaque &= self->functions->to_yuv(
            (uint8_t *[]){row_of(frame, 0, y), row_of(frame, 1, y), row_of(frame, 2, y)},
            row_of(view, 0, y), view->width, layout_of(view));
    if (!is_opaque && av_pix_fmt_desc_get(view->format)->flags & AV_PIX_FMT_FLAG_ALPHA)
        self->is_transparent = true;
}

static bool keep_original(AVFrame *frame, const AVFrame *view, lf_error *error)
{
    AVFrame *copy = lf_frame_blank(view, view->format, error);
    if (copy)
        av_frame_copy(copy, view);
    return lf_frame_set_original(frame, copy, NULL, error);
}

static AVFrame *share_luma(const AVFrame *view, lf_error *error)
{
    AVFrame *frame = av_frame_clone(view);
    if (!frame) {
        (void)lf_fail_memory(error);
        return NULL;
    }
    frame->format = AV_PIX_FMT_GRAY8;
    frame->data[1] = frame->data[2] = NULL;
    return frame;
}

AVFrame *import_frame(const AVFrame *view, import_needs needs, const lf_hardware *hardware,
                      lf_frame_pool *pool, lf_error *error)
{
    const lf_format format = imported_format(view, needs.has_chroma);
    const bool is_rgb = lf_format_is_rgb(view->format);
    if (!needs.outlasts_view && !is_rgb && format.planes == 1 && view->linesize[0] > 0)
        return share_luma(view, error);
    AVFrame *frame = lf_frame_pool_get(pool, &format, view, error);
    if (!frame)
        return NULL;
    importer job = {view, frame, .functions = lf_color_functions_get(hardware->simd)};
    lf_workers_run(hardware->workers, import_band, &job, lf_divide_up(view->height, TASK_ROWS));
    if (is_rgb && (needs.can_be_restored || job.is_transparent) &&
        !keep_original(frame, view, error))
        av_frame_free(&frame);
    return frame;
}

// swscale may write beyond the end of a row, and so not into the view.
static bool convert(const AVFrame *frame, AVFrame *view, lf_scaler *scaler, lf_error *error)
{
    AVFrame *mapped = lf_is_hdr(frame) ? lf_tone_map(scaler, frame, error) : NULL;
    AVFrame *result =
        mapped || !lf_is_hdr(frame) ? lf_frame_blank(view, view->format, error) : NULL;
    const bool ok = result && lf_scale(scaler, mapped ? mapped : frame, result,
                                       (lf_rect){0, 0, view->width, view->height}, error);
    if (ok)
        av_frame_copy(view, result);
    av_frame_free(&mapped);
    av_frame_free(&result);
    return ok;
}

bool export_frame(const AVFrame *frame, AVFrame *view, lf_error *error)
{
    if (view->width != frame->width || view->height != frame->height)
        return lf_fail_usage(error, "the picture is %dx%d, but the frame %dx%d", view->width,
                             view->height, frame->width, frame->height);
    const lf_format own = lf_format_of(frame), wanted = imported_format(view, true);
    const bool is_rgb = lf_format_is_rgb(view->format), is_alike = lf_format_equal(&own, &wanted);
    const lf_color_functions *functions = lf_color_functions_get(LF_SIMD_BEST);
    lf_scaler scaler = {0};
    bool ok = true;
    if (is_alike && is_rgb)
        for (int y = 0; y < view->height; y++)
            functions->from_yuv(
                row_of(view, 0, y),
                (const uint8_t *[]){row_of(frame, 0, y), row_of(frame, 1, y), row_of(frame, 2, y)},
                view->width, layout_of(view));
    else if (is_alike && view->format == frame->format)
        av_frame_copy(view, frame);
    else
        ok = convert(frame, view, &scaler, error);
    if (ok && is_rgb && lf_frame_touches(frame) && !lf_is_hdr(frame))
        ok = lf_frame_restore(view, frame, &scaler, error);
    lf_scaler_free(&scaler);
    return ok;
}
