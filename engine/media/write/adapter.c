#include "media/write/adapter.h"

#include "media/compat.h"
#include "media/convert.h"
#include "media/original.h"
#include "media/write/encoder.h"

#include <libavutil/imgutils.h>
#include <libavutil/pixdesc.h>

static bool has_flag(enum AVPixelFormat format, uint64_t flags)
{
    return av_pix_fmt_desc_get(format)->flags & flags;
}

static bool has_alpha(const AVFrame *frame)
{
    const enum AVPixelFormat format = lf_frame_original(frame)->format;
    return has_flag(format, AV_PIX_FMT_FLAG_PAL) ? lf_frame_is_transparent(frame)
                                                 : has_flag(format, AV_PIX_FMT_FLAG_ALPHA);
}

static enum AVPixelFormat png_format(const AVFrame *first)
{
    const lf_format format = lf_format_of(first);
    const bool deep = format.depth > 8 && !lf_is_hdr(first);
    if (lf_frame_original(first) && has_alpha(first))
        return deep ? AV_PIX_FMT_RGBA64BE : AV_PIX_FMT_RGBA;
    if (format.planes == 1)
        return deep ? AV_PIX_FMT_GRAY16BE : AV_PIX_FMT_GRAY8;
    return deep ? AV_PIX_FMT_RGB48BE : AV_PIX_FMT_RGB24;
}

static enum AVPixelFormat choose_format(const AVFrame *first, const AVCodec *codec,
                                        lf_purpose purpose)
{
    if (purpose == LF_FOR_CAMERA)
        return AV_PIX_FMT_YUV420P;
    if (codec->id == AV_CODEC_ID_PNG)
        return png_format(first);
    if (codec->id == AV_CODEC_ID_GIF)
        return AV_PIX_FMT_RGB32; // on its way to a palette
    const lf_format format = lf_format_of(first);
    const enum AVPixelFormat *accepted = lf_hardware_encoder_formats(codec);
    if (codec->id == AV_CODEC_ID_MJPEG && !accepted)
        return format.shift_y   ? AV_PIX_FMT_YUVJ420P
               : format.shift_x ? AV_PIX_FMT_YUVJ422P
                                : AV_PIX_FMT_YUVJ444P;
    const bool deep = format.depth > 8 && (!lf_frame_original(first) || lf_is_hdr(first));
    const enum AVPixelFormat wanted = purpose == LF_FOR_FIDELITY ? format.pixel_format
                                      : deep                     ? AV_PIX_FMT_YUV420P10
                                                                 : AV_PIX_FMT_YUV420P;
    accepted = accepted ? accepted : lf_encoder_support_of(codec).pixel_formats;
    return accepted ? avcodec_find_best_pix_fmt_of_list(accepted, wanted, 0, NULL) : wanted;
}

static void choose_tags(lf_adapter *self, const AVFrame *first, const AVCodec *codec,
                        lf_purpose purpose)
{
    AVFrame *prototype = self->prototype;
    const lf_format source = lf_format_of(first);
    const bool gray = lf_format_of(prototype).planes == 1;
    if (self->tone_maps) {
        prototype->colorspace = AVCOL_SPC_BT709;
        prototype->color_primaries = AVCOL_PRI_BT709;
        prototype->color_trc = AVCOL_TRC_BT709;
    }
    if (lf_format_is_rgb(prototype->format)) {
        prototype->color_range = AVCOL_RANGE_JPEG;
        prototype->colorspace = AVCOL_SPC_RGB;
    } else if (codec->id == AV_CODEC_ID_MJPEG) {
        prototype->color_range = AVCOL_RANGE_JPEG;
        prototype->colorspace = AVCOL_SPC_BT470BG;
    } else if (gray && (source.planes == 3 || codec->id == AV_CODEC_ID_PGM ||
                        codec->id == AV_CODEC_ID_PNG)) {
        prototype->color_range = AVCOL_RANGE_JPEG;
    } else if (purpose == LF_FOR_CAMERA ||
               (purpose == LF_FOR_PLAYERS && (lf_frame_original(first) || source.planes == 1))) {
        prototype->color_range = AVCOL_RANGE_MPEG;
    }
    // Image viewers would manage colours by these tags, although video players ignore them.
    if (codec->id == AV_CODEC_ID_PNG && !lf_frame_original(first)) {
        prototype->color_primaries = AVCOL_PRI_UNSPECIFIED;
        prototype->color_trc = AVCOL_TRC_UNSPECIFIED;
    }
}

static bool needs_whole_chroma(enum AVCodecID codec)
{
    return codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_HEVC || codec == AV_CODEC_ID_AV1 ||
           codec == AV_CODEC_ID_PRORES || codec == AV_CODEC_ID_MPEG2VIDEO;
}

static int nearest_even(double length)
{
    return 2 * (int)fmax(fmin(round(length / 2), LF_MAX_SIDE), 1);
}

// With both sides given, the pixel aspect keeps the picture's shape.
static bool choose_size(lf_adapter *self, const AVFrame *first, const int size[2], lf_error *error)
{
    const double shape = first->width * lf_pixel_aspect(first) / first->height;
    self->width = size[0] ? size[0] : size[1] ? nearest_even(size[1] * shape) : first->width;
    self->height = size[1] ? size[1] : size[0] ? nearest_even(size[0] / shape) : first->height;
    if (size[0] || size[1]) {
        const double aspect = shape * self->height / self->width;
        const bool square = !size[0] || !size[1] || fabs(aspect - 1) < 0.005;
        self->prototype->sample_aspect_ratio = square ? (AVRational){1, 1} : av_d2q(aspect, 65535);
    }
    if (self->width > LF_MAX_SIDE || self->height > LF_MAX_SIDE)
        return lf_fail_usage(error,
                             "that {{output_size}} makes a side longer than the limit of %d pixels",
                             LF_MAX_SIDE);
    return av_image_check_size((unsigned)self->width, (unsigned)self->height, 0, NULL) >= 0 ||
           lf_fail_usage(
               error, "that {{output_size}} is beyond FFmpeg's limit of about 264 million pixels");
}

bool lf_adapter_init(lf_adapter *adapter, const AVFrame *first, const AVCodec *codec,
                     lf_purpose purpose, const int size[2], lf_error *error)
{
    *adapter = (lf_adapter){.prototype = av_frame_alloc(),
                            .pool = lf_frame_pool_create((lf_allocator){0}, error)};
    AVFrame *prototype = adapter->prototype;
    if (!prototype || !adapter->pool || av_frame_copy_props(prototype, first) < 0)
        return lf_fail_memory(error);
    if (!choose_size(adapter, first, size, error))
        return false;
    prototype->format = choose_format(first, codec, purpose);
    const lf_format format = lf_format_of(prototype);
    const bool pads = (purpose == LF_FOR_CAMERA || needs_whole_chroma(codec->id)) &&
                      lf_format_is_native(prototype->format);
    prototype->width = FFALIGN(adapter->width, pads ? 1 << format.shift_x : 1);
    prototype->height = FFALIGN(adapter->height, pads ? 1 << format.shift_y : 1);
    adapter->tone_maps = lf_is_hdr(first) && format.depth == 8 && lf_format_of(first).depth > 8;
    adapter->restores =
        codec->id == AV_CODEC_ID_PNG && lf_frame_original(first) && !adapter->tone_maps;
    adapter->drops_alpha = lf_frame_is_transparent(first) && !adapter->restores;
    choose_tags(adapter, first, codec, purpose);
    if (codec->id != AV_CODEC_ID_GIF)
        return true;
    return lf_graph_open(&adapter->palette,
                         "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1:"
                         "dither=bayer:bayer_scale=4",
                         prototype, AV_TIME_BASE_Q, error);
}

void lf_adapter_free(lf_adapter *adapter)
{
    av_frame_free(&adapter->prototype);
    lf_frame_pool_destroy(&adapter->pool);
    lf_scaler_free(&adapter->scaler);
    lf_scaler_free(&adapter->side_scaler);
    lf_scaler_free(&adapter->resizer);
    lf_graph_close(&adapter->palette);
}

// In the prototype's format, with the size of `sized`.
static AVFrame *new_result(const lf_adapter *self, const AVFrame *frame, const AVFrame *sized,
                           lf_error *error)
{
    const AVFrame *prototype = self->prototype;
    const lf_format format = lf_format_of(prototype);
    AVFrame shape = *frame;
    shape.width = sized->width;
    shape.height = sized->height;
    lf_copy_picture_tags(&shape, prototype);
    return lf_format_is_native(prototype->format) && sized == prototype
               ? lf_frame_pool_get(self->pool, &format, &shape, error)
               : lf_frame_blank(&shape, prototype->format, error);
}

// Chroma already covers the added column and row.
static void repeat_edges(AVFrame *frame, int width, int height)
{
    const lf_format format = lf_format_of(frame);
    const size_t size = (size_t)format.sample_size;
    for (int y = 0; width < frame->width && y < height; y++)
        memcpy(lf_sample_address(frame, &format, 0, width, y),
               lf_sample_address(frame, &format, 0, width - 1, y), size);
    if (height < frame->height)
        memcpy(lf_sample_address(frame, &format, 0, 0, height),
               lf_sample_address(frame, &format, 0, 0, height - 1), size * (size_t)frame->width);
}

static bool reduce_to_palette(lf_adapter *self, AVFrame **frame, lf_error *error)
{
    const bool sent = lf_graph_send(&self->palette, *frame, error);
    av_frame_free(frame);
    return sent && lf_graph_receive(&self->palette, frame, error) &&
           (*frame || lf_fail(error, "cannot make a palette"));
}

static bool resize(lf_adapter *self, AVFrame **frame, lf_error *error)
{
    AVFrame *resized = new_result(self, *frame, self->prototype, error);
    const bool ok = resized && lf_scale(&self->resizer, *frame, resized,
                                        (lf_rect){0, 0, self->width, self->height}, error);
    av_frame_free(frame);
    *frame = resized;
    return ok;
}

AVFrame *lf_adapt(lf_adapter *adapter, const AVFrame *frame, lf_error *error)
{
    const AVFrame *prototype = adapter->prototype;
    const bool resizes = frame->width != adapter->width || frame->height != adapter->height;
    if (frame->format == prototype->format && frame->width == prototype->width &&
        frame->height == prototype->height && frame->color_range == prototype->color_range &&
        !adapter->tone_maps && !resizes) {
        AVFrame *same = av_frame_clone(frame);
        if (!same)
            (void)lf_fail_memory(error);
        return same;
    }
    // The original's pixels go back in at their own size.
    const bool restores = adapter->restores && lf_frame_touches(frame);
    const lf_rect area = {0, 0, restores ? frame->width : adapter->width,
                          restores ? frame->height : adapter->height};
    AVFrame *mapped = adapter->tone_maps ? lf_tone_map(&adapter->side_scaler, frame, error) : NULL;
    AVFrame *result = mapped || !adapter->tone_maps
                          ? new_result(adapter, frame, restores ? frame : prototype, error)
                          : NULL;
    bool ok = result && lf_scale(&adapter->scaler, mapped ? mapped : frame, result, area, error);
    av_frame_free(&mapped);
    if (ok)
        repeat_edges(result, area.w, area.h);
    if (ok && restores)
        ok = lf_frame_restore(result, frame, &adapter->side_scaler, error) &&
             (!resizes || resize(adapter, &result, error));
    if (ok && adapter->palette.graph)
        ok = reduce_to_palette(adapter, &result, error);
    if (!ok)
        av_frame_free(&result);
    return result;
}
