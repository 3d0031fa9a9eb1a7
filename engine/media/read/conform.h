// The two stages after decoding, which turn frames upright and bring them into one format.
#pragma once

#include "media/convert.h"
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

// Crops frames as their container says, turns them upright and, if asked, deinterlaces them. A
// frame that needs none of this passes untouched.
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

// FFmpeg's filters that take an upright frame back to how it is stored; empty if it is the same.
const char *lf_filters_undoing(const int32_t *display_matrix);

// Takes the frame over; null ends the input. Receive all frames before sending again.
bool lf_upright_send(lf_upright *upright, AVFrame *frame, lf_error *error);

// Sets `frame` to the next one, or to null. `moved` says whether it lies in other memory now.
bool lf_upright_receive(lf_upright *upright, AVFrame **frame, bool *moved, lf_error *error);

// Drops what it holds. It can be used again.
void lf_upright_reset(lf_upright *upright);

typedef struct {
    lf_frame_pool *pool;
    bool pool_only;               // frames from other memory are copied into it
    bool want_chroma;             // gray becomes 4:4:4
    enum AVColorSpace rgb_matrix; // for RGB input; AVCOL_SPC_RGB stands for BT.601
} lf_conform_options;

// Brings every frame into one format that the kernels take: the first frame's, or the nearest to
// it. That costs one copy or conversion at most, and usually none.
typedef struct {
    lf_conform_options options;
    AVFrame *prototype; // without data: the size, format and tags of the results
    lf_scaler scaler;
} lf_conformer;

// Replaces `*frame` with its conforming version. `pooled` says whether it is in the pool already.
bool lf_conform(lf_conformer *conformer, AVFrame **frame, bool pooled, lf_error *error);

// By how much a frame of another size than the first was scaled, across and down; ones if it was
// not.
void lf_frame_zoom(const AVFrame *frame, double zoom[2]);

void lf_conformer_free(lf_conformer *conformer);
