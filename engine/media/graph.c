#include "media/graph.h"

#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
#include <libavutil/avstring.h>
#include <libavutil/common.h>
#include <libavutil/opt.h>

// From FFmpeg 7 on, filters agree on a matrix and a range, and convert frames that have others.
static void describe_colors(const AVFilter *source, const AVFrame *first, char *settings,
                            size_t size)
{
    const AVClass *options = source->priv_class;
    if (av_opt_find((void *)&options, "colorspace", NULL, 0, AV_OPT_SEARCH_FAKE_OBJ))
        av_strlcatf(settings, size, ":colorspace=%d:range=%d", first->colorspace,
                    first->color_range);
}

static int create_input(lf_graph *self, const AVFrame *first, AVRational time_base)
{
    const AVFilter *source = avfilter_get_by_name(first->width ? "buffer" : "abuffer");
    char settings[512], layout[256];
    if (first->width) {
        snprintf(settings, sizeof settings,
                 "video_size=%dx%d:pix_fmt=%d:time_base=%d/%d:pixel_aspect=%d/%d", first->width,
                 first->height, first->format, time_base.num, time_base.den,
                 first->sample_aspect_ratio.num, FFMAX(first->sample_aspect_ratio.den, 1));
        describe_colors(source, first, settings, sizeof settings);
    } else {
        av_channel_layout_describe(&first->ch_layout, layout, sizeof layout);
        snprintf(settings, sizeof settings,
                 "sample_rate=%d:sample_fmt=%s:time_base=%d/%d:channel_layout=%s",
                 first->sample_rate, av_get_sample_fmt_name(first->format), time_base.num,
                 time_base.den, layout);
    }
    return avfilter_graph_create_filter(&self->input, source, "in", settings, NULL, self->graph);
}

static int connect(lf_graph *self, const char *filters)
{
    AVFilterInOut *inputs = NULL, *outputs = NULL;
    int status = avfilter_graph_parse2(self->graph, filters, &inputs, &outputs);
    if (status >= 0)
        status = avfilter_link(self->input, 0, inputs->filter_ctx, (unsigned)inputs->pad_idx);
    if (status >= 0)
        status = avfilter_link(outputs->filter_ctx, (unsigned)outputs->pad_idx, self->output, 0);
    avfilter_inout_free(&inputs);
    avfilter_inout_free(&outputs);
    return status < 0 ? status : avfilter_graph_config(self->graph, NULL);
}

bool lf_graph_open(lf_graph *graph, const char *filters, const AVFrame *first, AVRational time_base,
                   lf_error *error)
{
    lf_graph_close(graph);
    graph->graph = avfilter_graph_alloc();
    int status = graph->graph ? create_input(graph, first, time_base) : AVERROR(ENOMEM);
    if (status >= 0)
        status = avfilter_graph_create_filter(
            &graph->output, avfilter_get_by_name(first->width ? "buffersink" : "abuffersink"),
            "out", NULL, NULL, graph->graph);
    if (status >= 0)
        status = connect(graph, filters);
    if (status < 0)
        lf_graph_close(graph);
    return status >= 0 || lf_fail_av(error, status, "cannot set up FFmpeg's %s", filters);
}

void lf_graph_close(lf_graph *graph)
{
    avfilter_graph_free(&graph->graph);
}

bool lf_graph_send(lf_graph *graph, AVFrame *frame, lf_error *error)
{
    const int status =
        av_buffersrc_add_frame_flags(graph->input, frame, AV_BUFFERSRC_FLAG_KEEP_REF);
    return status >= 0 || lf_fail_av(error, status, "cannot convert a frame");
}

bool lf_graph_receive(lf_graph *graph, AVFrame **frame, lf_error *error)
{
    *frame = av_frame_alloc();
    const int status = *frame ? av_buffersink_get_frame(graph->output, *frame) : AVERROR(ENOMEM);
    if (status < 0)
        av_frame_free(frame);
    return status >= 0 || status == AVERROR(EAGAIN) || status == AVERROR_EOF ||
           lf_fail_av(error, status, "cannot convert a frame");
}
