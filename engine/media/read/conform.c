#include "media/read/conform.h"

#include "frame/device_pixels.h"
#include "media/compat.h"
#include "media/original.h"

#include <libavfilter/buffersink.h>
#include <libavutil/avstring.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/mastering_display_metadata.h>
#include <libavutil/pixdesc.h>

lf_crop lf_stream_crop(const AVStream *stream)
{
    size_t size = 0;
    const uint8_t *sides =
        lf_stream_side_data(stream, (enum AVPacketSideDataType)LF_PKT_DATA_CROPPING, &size);
    if (!sides || size < 16)
        return (lf_crop){0};
    return (lf_crop){AV_RL32(sides), AV_RL32(sides + 4), AV_RL32(sides + 8), AV_RL32(sides + 12)};
}

// The matrix takes a stored point (x, y) to (a x + c y, b x + d y) on the screen.
static const char *turning_filters(const int32_t *matrix)
{
    if (!matrix)
        return "";
    const int64_t a = matrix[0], b = matrix[1], c = matrix[3], d = matrix[4];
    if (llabs(b) <= llabs(a))
        return a < 0 ? (d < 0 ? "hflip,vflip" : "hflip") : d < 0 ? "vflip" : "";
    if (c < 0)
        return b < 0 ? "transpose=clock_flip" : "transpose=clock";
    return b < 0 ? "transpose=cclock" : "transpose=cclock_flip";
}

const char *lf_filters_undoing(const int32_t *display_matrix)
{
    const int32_t *m = display_matrix;
    return m ? turning_filters((const int32_t[]){m[0], m[3], 0, m[1], m[4]}) : "";
}

static void add_filter(char *filters, size_t size, const char *filter)
{
    av_strlcatf(filters, size, "%s%s", filters[0] && filter[0] ? "," : "", filter);
}

static bool choose_filters(const lf_upright *self, const AVFrame *frame, char *filters, size_t size,
                           lf_error *error)
{
    const lf_crop *crop = &self->options.crop;
    const int64_t width = frame->width - crop->left - crop->right,
                  height = frame->height - crop->top - crop->bottom;
    if (width <= 0 || height <= 0)
        return lf_fail(error, "the crop of %s leaves nothing of the picture", self->options.name);
    char cropping[64] = "";
    if (width < frame->width || height < frame->height)
        snprintf(cropping, sizeof cropping, "crop=%d:%d:%d:%d:exact=1", (int)width, (int)height,
                 (int)crop->left, (int)crop->top);
    const AVFrameSideData *own = av_frame_get_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX);
    add_filter(filters, size, self->options.deinterlace ? "bwdif=mode=send_frame" : "");
    add_filter(filters, size, cropping);
    add_filter(filters, size,
               turning_filters(own ? (const int32_t *)own->data : self->options.stream_matrix));
    return true;
}

static bool drain(lf_upright *self, lf_error *error)
{
    self->draining = self->graph.graph != NULL;
    return !self->draining || lf_graph_send(&self->graph, NULL, error);
}

bool lf_upright_send(lf_upright *upright, AVFrame *frame, lf_error *error)
{
    upright->waiting = frame;
    if (!frame)
        return drain(upright, error);
    char filters[sizeof upright->filters] = "";
    if (!choose_filters(upright, frame, filters, sizeof filters, error))
        return false;
    if (strcmp(filters, upright->filters) == 0 && frame->width == upright->width &&
        frame->height == upright->height && frame->format == upright->format)
        return true;
    memcpy(upright->filters, filters, sizeof filters);
    upright->width = frame->width;
    upright->height = frame->height;
    upright->format = frame->format;
    return drain(upright, error);
}

static bool pull(lf_upright *self, AVFrame **frame, lf_error *error)
{
    if (!lf_graph_receive(&self->graph, frame, error))
        return false;
    if (*frame) {
        const AVRational time_base = av_buffersink_get_time_base(self->graph.output);
        (*frame)->pts = av_rescale_q((*frame)->pts, time_base, self->options.time_base);
    }
    return true;
}

bool lf_upright_receive(lf_upright *upright, AVFrame **frame, bool *moved, lf_error *error)
{
    *frame = NULL;
    *moved = true;
    if (upright->draining) {
        if (!pull(upright, frame, error) || *frame)
            return *frame != NULL;
        lf_graph_close(&upright->graph);
        upright->draining = false;
    }
    if (upright->waiting && !upright->filters[0]) {
        FFSWAP(AVFrame *, *frame, upright->waiting);
        *moved = false;
        return true;
    }
    if (upright->waiting) {
        const bool ok = lf_frame_move_to_host(upright->waiting, error) &&
                        (upright->graph.graph ||
                         lf_graph_open(&upright->graph, upright->filters, upright->waiting,
                                       upright->options.time_base, error)) &&
                        lf_graph_send(&upright->graph, upright->waiting, error);
        av_frame_free(&upright->waiting);
        if (!ok)
            return false;
    }
    return !upright->graph.graph || pull(upright, frame, error);
}

void lf_upright_reset(lf_upright *upright)
{
    lf_graph_close(&upright->graph);
    av_frame_free(&upright->waiting);
    upright->draining = false;
}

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

static bool choose_prototype(lf_conformer *self, const AVFrame *first, lf_error *error)
{
    AVFrame *prototype = self->prototype = av_frame_alloc();
    if (!prototype)
        return lf_fail_memory(error);
    lf_copy_picture_tags(prototype, first);
    prototype->width = first->width;
    prototype->height = first->height;
    prototype->format = nearest_native(first->format, self->options.want_chroma);
    const lf_format format = lf_format_of(first);
    if (format.full_range || lf_format_is_rgb(first->format))
        prototype->color_range = AVCOL_RANGE_JPEG;
    if (lf_format_is_rgb(first->format) || (format.planes == 1 && self->options.want_chroma))
        prototype->colorspace = self->options.rgb_matrix == AVCOL_SPC_RGB
                                    ? AVCOL_SPC_SMPTE170M
                                    : self->options.rgb_matrix;
    else if (first->colorspace == AVCOL_SPC_RGB)
        prototype->colorspace = AVCOL_SPC_UNSPECIFIED;
    return true;
}

// The largest centred area of the prototype's size that shows the frame in its own proportions.
static lf_rect fitted_area(const AVFrame *frame, const AVFrame *prototype)
{
    lf_rect area = {0, 0, prototype->width, prototype->height};
    const double width = frame->width * lf_pixel_aspect(frame) / lf_pixel_aspect(prototype);
    const double scale = fmin(prototype->width / width, (double)prototype->height / frame->height);
    area.x = (int)((prototype->width - width * scale) / 4 + 0.25) * 2;
    area.y = (int)((prototype->height - frame->height * scale) / 4 + 0.25) * 2;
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
    const lf_rect area = resized ? fitted_area(*frame, result) : lf_frame_bounds(result);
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
    if (!conformer->prototype && !choose_prototype(conformer, decoded, error))
        return false;
    const lf_format wanted = lf_format_of(conformer->prototype);
    if (decoded->colorspace == AVCOL_SPC_UNSPECIFIED)
        decoded->colorspace = wanted.matrix;
    const lf_format format = lf_format_of(decoded);
    const bool alike = format.pixel_format == wanted.pixel_format && format.width == wanted.width &&
                       format.height == wanted.height && format.full_range == wanted.full_range &&
                       (format.matrix == wanted.matrix || format.planes == 1);
    if (alike && (pooled || !conformer->options.pool_only) && decoded->linesize[0] > 0) {
        lf_copy_picture_tags(decoded, conformer->prototype);
        return true;
    }
    if (!lf_frame_move_to_host(decoded, error))
        return false;
    AVFrame *result = lf_frame_pool_get(conformer->options.pool, &wanted, decoded, error);
    if (!result)
        return false;
    lf_copy_picture_tags(result, conformer->prototype);
    const bool ok =
        alike ? av_frame_copy(result, decoded) >= 0 : convert(conformer, frame, result, error);
    av_frame_free(frame);
    *frame = result;
    return ok;
}

void lf_conformer_free(lf_conformer *conformer)
{
    av_frame_free(&conformer->prototype);
    lf_scaler_free(&conformer->scaler);
}
