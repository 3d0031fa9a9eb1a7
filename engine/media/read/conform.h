// Brings every frame of a stream into one format that the kernels take: the first frame's, or the
// nearest to it. That costs one copy or conversion at most, and usually none.
#pragma once

#include "frame/pool.h"
#include "media/scaler.h"

typedef struct {
    lf_frame_pool *pool;
    bool pool_only;               // frames from other memory are copied into it
    bool want_chroma;             // gray becomes 4:4:4
    enum AVColorSpace rgb_matrix; // for RGB input; AVCOL_SPC_RGB stands for BT.601
} lf_conform_options;

typedef struct {
    lf_conform_options options;
    AVFrame *model; // without data: the size, format and tags of the results
    lf_scaler scaler;
} lf_conformer;

// Replaces `*frame` with its conforming version. `pooled` says whether it is in the pool already.
bool lf_conform(lf_conformer *conformer, AVFrame **frame, bool pooled, lf_error *error);

// By how much a frame of another size than the first was scaled, across and down; ones if it was
// not.
void lf_frame_zoom(const AVFrame *frame, double zoom[2]);

void lf_conformer_free(lf_conformer *conformer);
