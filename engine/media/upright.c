#include "media/upright.h"

#include "frame/device_pixels.h"
#include "media/compat.h"

#include <libavfilter/buffersink.h>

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

static void choose_filters(const lf_upright *self, const AVFrame *frame, char *filters, size_t size)
{
    const AVFrameSideData *own = av_frame_get_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX);
    const char *turn =
        turning_filters(own ? (const int32_t *)own->data : self->options.stream_matrix);
    snprintf(filters, size, "%s%s%s", self->options.deinterlace ? "bwdif=mode=send_frame" : "",
             self->options.deinterlace && turn[0] ? "," : "", turn);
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
    char filters[sizeof upright->filters];
    choose_filters(upright, frame, filters, sizeof filters);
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
