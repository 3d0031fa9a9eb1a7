// Brings filtered frames into the form that an encoder takes, changing as little as it can.
#pragma once

#include "media/convert.h"
#include "media/graph.h"

#include <libavcodec/avcodec.h>

typedef enum {
    LF_FOR_FIDELITY, // the source's own format if the encoder has it
    LF_FOR_PLAYERS,  // the 4:2:0 that every player decodes
    LF_FOR_CAMERA,   // that, at 8 bits and in limited range
} lf_purpose;

typedef struct {
    AVFrame *prototype; // without data: the size, format and tags of the results
    int width, height;  // of the picture in them, without padding
    bool tone_maps, drops_alpha;
    bool restores; // untouched RGB pixels and alpha are copied from the decoded original
    lf_frame_pool *pool;
    lf_scaler scaler, side_scaler, resizer;
    lf_graph palette;
} lf_adapter;

// `first` describes the frames to come. `size` is the wanted width and height: a zero follows the
// picture's shape, and two leave its size alone.
bool lf_adapter_init(lf_adapter *adapter, const AVFrame *first, const AVCodec *codec,
                     lf_purpose purpose, const int size[2], lf_error *error);
void lf_adapter_free(lf_adapter *adapter);

// A new frame. Nothing of the original is restored unless the frame has its touches.
AVFrame *lf_adapt(lf_adapter *adapter, const AVFrame *frame, lf_error *error);
