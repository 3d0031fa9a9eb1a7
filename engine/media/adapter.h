// Brings filtered frames into the form that an encoder takes, changing as little as it can.
#pragma once

#include "frame/pool.h"
#include "media/graph.h"
#include "media/scaler.h"

#include <libavcodec/avcodec.h>

// What the chain did to a pixel.
typedef enum { LF_UNTOUCHED, LF_RECOLOURED, LF_COVERED } lf_touch;

typedef struct {
    AVFrame *model; // without data: the size, format and tags of the results
    bool tone_maps;
    bool restores; // untouched RGB pixels and alpha are copied from the decoded original
    lf_frame_pool *pool;
    lf_scaler scaler, side_scaler;
    lf_graph palette;
} lf_adapter;

// `first` describes the frames to come. `for_players` asks for the 4:2:0 that every player decodes.
bool lf_adapter_init(lf_adapter *adapter, const AVFrame *first, const AVCodec *codec,
                     bool for_players, lf_error *error);
void lf_adapter_free(lf_adapter *adapter);

// A new frame. If the adapter restores, `touched` has an lf_touch for each pixel, or is null if
// all were recoloured.
AVFrame *lf_adapt(lf_adapter *adapter, const AVFrame *frame, const uint8_t *touched,
                  lf_error *error);
