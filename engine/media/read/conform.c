#include "media/read/conform.h"

#include "frame/device_pixels.h"
#include "media/original.h"
#include "media/tone_map.h"

#include <libavutil/mastering_display_metadata.h>
#include <libavutil/pixdesc.h>

static enum AVPixelFormat nearest_native(enum AVPixelFormat format, bool want_chroma)
{
    static const enum AVPixelFormat choices[][4] = {
        {AV_PIX_FMT_GRAY8, AV_PIX_FMT_GRAY10, AV_PIX_FMT_GRAY12, AV_PIX_FMT_GRAY16},
        {AV_PIX_FMT_YUV444P, AV_PIX_FMT_YUV444P10, AV_PIX_FMT_YUV444P12, AV_PIX_FMT_YUV444P16},
        {AV_PIX_FMT_YUV422P, AV_PIX_FMT_YUV422P10, AV_PIX_FMT_YUV422P12, AV_PIX_FMT_YUV422P16},
        {AV_PIX_FMT_YUV420P, AV_PIX_FMT_YUV420P10, AV_PIX_FMT_YUV420P12, AV_PIX_FMT_YUV420P16},
    };
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(format);
    const bool gray = layout->nb_components < 3 && !lf_format_is_rgb(format);
    if (lf_format_is_native(format) && !(gray && want_chroma))
        return format;
    const int depth = layout->comp[0].depth;
    const int family = gray && !want_chroma     ? 0
                       : !layout->log2_chroma_w ? 1
                       : !layout->log2_chroma_h ? 2
                                                : 3;
    return choices[family][(depth > 8) + (depth > 10) + (depth > 12)];
}

static void copy_tags(AVFrame *frame, const AVFrame *model)
{
    frame->color_range = model->color_range;
    frame->colorspace = model->colorspace;
    frame->color_primaries = model->color_primaries;
    frame->color_trc = model->color_trc;
    frame->chroma_location = model->chroma_location;
    frame->sample_aspect_ratio = model->sample_aspect_ratio;
}

static bool choose_model(lf_conformer *self, const AVFrame *first, lf_error *error)
{
    AVFrame *model = self->model = av_frame_alloc();
    if (!model)
        return lf_fail_memory(error);
    copy_tags(model, first);
    model->width = first->width;
    model->height = first->height;
    model->format = nearest_native(first->format, self->options.want_chroma);
    const lf_format format = lf_format_of(first);
    if (format.full_range || lf_format_is_rgb(first->format))
        model->color_range = AVCOL_RANGE_JPEG;
    if (lf_format_is_rgb(first->format) || (format.planes == 1 && self->options.want_chroma))
        model->colorspace = self->options.rgb_matrix == AVCOL_SPC_RGB ? AVCOL_SPC_SMPTE170M
                                                                      : self->options.rgb_matrix;
    else if (first->colorspace == AVCOL_SPC_RGB)
        model->colorspace = AVCOL_SPC_UNSPECIFIED;
    return true;
}

// The largest centred area of the model's size that shows the frame in its own proportions.
static lf_rect fitted_area(const AVFrame *frame, const AVFrame *model)
{
    lf_rect area = {0, 0, model->width, model->height};
    const double width = frame->width * lf_pixel_aspect(frame) / lf_pixel_aspect(model);
    const double scale = fmin(model->width / width, (double)model->height / frame->height);
    area.x = (int)((model->width - width * scale) / 4 + 0.25) * 2;
    area.y = (int)((model->height - frame->height * scale) / 4 + 0.25) * 2;
    area.w = FFMAX(area.w - 2 * area.x, 1);
    area.h = FFMAX(area.h - 2 * area.y, 1);
    return area;
}

// The zoom travels in a frame's metadata, in millionths.
static const char *const zoom_keys[] = {"lumafuse.zoom_x", "lumafuse.zoom_y"};

void lf_frame_zoom(const AVFrame *frame, double zoom[2])
{
    for (int i = 0; i < 2; i++) {
        const AVDictionaryEntry *entry = av_dict_get(frame->metadata, zoom_keys[i], NULL, 0);
        zoom[i] = entry ? (double)strtoll(entry->value, NULL, 10) / 1e6 : 1;
    }
}

static bool convert(lf_conformer *self, AVFrame **frame, AVFrame *result, lf_error *error)
{
    const bool resized = (*frame)->width != result->width || (*frame)->height != result->height;
    if (resized)
        lf_clear_frame(result);
    const lf_rect area =
        resized ? fitted_area(*frame, result) : (lf_rect){0, 0, result->width, result->height};
    if (!lf_scale(&self->scaler, *frame, result, area, error))
        return false;
    if (resized)
        return (av_dict_set_int(&result->metadata, zoom_keys[0],
                                av_rescale(area.w, 1000000, (*frame)->width), 0) >= 0 &&
                av_dict_set_int(&result->metadata, zoom_keys[1],
                                av_rescale(area.h, 1000000, (*frame)->height), 0) >= 0) ||
               lf_fail_memory(error);
    if (!(lf_format_is_rgb((*frame)->format) ||
          av_pix_fmt_desc_get((*frame)->format)->flags & AV_PIX_FMT_FLAG_ALPHA))
        return true;
    AVFrame *original = *frame;
    *frame = NULL;
    return lf_frame_set_original(result, original, NULL, error);
}

// FFmpeg passes on the cHRM chunk of an ordinary PNG as an HDR mastering display.
static void drop_false_mastering_display(AVFrame *frame)
{
    const enum AVFrameSideDataType type = AV_FRAME_DATA_MASTERING_DISPLAY_METADATA;
    const AVFrameSideData *display = av_frame_get_side_data(frame, type);
    if (display && !lf_is_hdr(frame) &&
        !((const AVMasteringDisplayMetadata *)display->data)->has_luminance)
        av_frame_remove_side_data(frame, type);
}

bool lf_conform(lf_conformer *conformer, AVFrame **frame, bool pooled, lf_error *error)
{
    AVFrame *decoded = *frame;
    if (lf_without_implied_range(decoded->format) != decoded->format) {
        decoded->format = lf_without_implied_range(decoded->format);
        decoded->color_range = AVCOL_RANGE_JPEG;
    }
    av_frame_remove_side_data(decoded, AV_FRAME_DATA_DISPLAYMATRIX);
    drop_false_mastering_display(decoded);
    if (!conformer->model && !choose_model(conformer, decoded, error))
        return false;
    const lf_format wanted = lf_format_of(conformer->model);
    if (decoded->colorspace == AVCOL_SPC_UNSPECIFIED)
        decoded->colorspace = wanted.matrix;
    const lf_format format = lf_format_of(decoded);
    const bool alike = format.pixel_format == wanted.pixel_format && format.width == wanted.width &&
                       format.height == wanted.height && format.full_range == wanted.full_range &&
                       (format.matrix == wanted.matrix || format.planes == 1);
    if (alike && (pooled || !conformer->options.pool_only) && decoded->linesize[0] > 0) {
        copy_tags(decoded, conformer->model);
        return true;
    }
    if (!lf_frame_move_to_host(decoded, error))
        return false;
    AVFrame *result = lf_frame_pool_get(conformer->options.pool, &wanted, decoded, error);
    if (!result)
        return false;
    copy_tags(result, conformer->model);
    const bool ok =
        alike ? av_frame_copy(result, decoded) >= 0 : convert(conformer, frame, result, error);
    av_frame_free(frame);
    *frame = result;
    return ok;
}

void lf_conformer_free(lf_conformer *conformer)
{
    av_frame_free(&conformer->model);
    lf_scaler_free(&conformer->scaler);
}
