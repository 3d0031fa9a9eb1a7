// A libavfilter graph with one input and one output, for video or audio.
#pragma once

#include "core/error.h"

#include <libavfilter/avfilter.h>

// All zeros is a closed one.
typedef struct {
    AVFilterGraph *graph;
    AVFilterContext *input, *output;
} lf_graph;

// `first` shows what the input will be like.
bool lf_graph_open(lf_graph *graph, const char *filters, const AVFrame *first, AVRational time_base,
                   lf_error *error);
void lf_graph_close(lf_graph *graph);

// The caller keeps the frame. Null ends the input.
bool lf_graph_send(lf_graph *graph, AVFrame *frame, lf_error *error);

// Sets `frame` to the next one, which the caller frees, or to null if none is ready.
bool lf_graph_receive(lf_graph *graph, AVFrame **frame, lf_error *error);
