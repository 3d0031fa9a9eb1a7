#pragma once

#include "frame/rect.h"

#include <libavutil/buffer.h>

// An asset as a filter reads it.
typedef struct {
    AVBufferRef *data;
    int shape[2];    // the members after `offset` of its parameter in kernels/pixel.h
    lf_rect content; // of a layer, without the margins that bring it to the chroma grid
} lf_prepared;
