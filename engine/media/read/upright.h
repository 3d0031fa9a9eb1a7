// Crops decoded frames as their container says, turns them upright and, if asked, deinterlaces
// them. Others pass untouched.
#pragma once

#include "media/graph.h"

#include <libavformat/avformat.h>

// Pixels to take off each side of the stored picture.
typedef struct {
    int64_t top, bottom, left, right;
} lf_crop;

typedef struct {
    const char *name; // for messages
    lf_crop crop;
    const int32_t *stream_matrix; // the container's display matrix, or null
    AVRational time_base;
    bool deinterlace;
} lf_upright_options;

typedef struct {
    lf_upright_options options;
    lf_graph graph;
    char filters[160];
    int width, height, format; // that the graph was made for
    AVFrame *waiting;          // for the graph to be remade, or passing by it
    bool draining;
} lf_upright;

// Zeros if there is none, and always before FFmpeg 7.1.
lf_crop lf_stream_crop(const AVStream *stream);

// Takes the frame over; null ends the input. Receive all frames before sending again.
bool lf_upright_send(lf_upright *upright, AVFrame *frame, lf_error *error);

// Sets `frame` to the next one, or to null. `moved` says whether it lies in other memory now.
bool lf_upright_receive(lf_upright *upright, AVFrame **frame, bool *moved, lf_error *error);

// Drops what it holds. It can be used again.
void lf_upright_reset(lf_upright *upright);
