#include "media/read/upright.h"

#include "frame/device_pixels.h"
#include "media/compat.h"

#include <libavfilter/buffersink.h>
#include <libavutil/avstring.h>
#include <libavutil/intreadwrite.h>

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
