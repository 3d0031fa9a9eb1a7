// Turns an RGBA picture into what a filter reads: for a built-in one, a layer in the frame's own
// samples (see kernels/helpers.h), and for a user's, its bytes without gaps.
#pragma once

#include "core/error.h"
#include "frame/format.h"

// An asset as a filter reads it.
typedef struct {
    AVBufferRef *data;
    int shape[2];    // the members after `offset` of its parameter in kernels/pixel.h
    lf_rect content; // of a layer, without the margins that bring it to the chroma grid
} lf_prepared;

typedef enum {
    LF_LAYER_RGBA,
    LF_LAYER_PLACED,   // at its own size times `scale`
    LF_LAYER_BACKDROP, // opaque, and scaled and cropped to the frame
} lf_layer_kind;

// `anchor` counts the nine sides and corners row by row. The distances go inward from it.
typedef struct {
    int anchor, x, y;
} lf_placement;

lf_rect lf_place(lf_placement placement, lf_size size, lf_rect within);

typedef struct {
    lf_layer_kind kind;
    lf_placement placement; // in the frame
    double scale, opacity;
    bool may_be_backdrop; // a placed picture without transparency becomes one
} lf_layer_style;

// Whether they give the same layer.
bool lf_layer_style_equal(const lf_layer_style *a, const lf_layer_style *b);

// A transparent one. The size is on the chroma grid.
bool lf_layer_allocate(lf_size size, lf_rect content, const lf_format *format, lf_prepared *result,
                       lf_error *error);

bool lf_layer_make(const AVFrame *image, const lf_format *format, const lf_layer_style *style,
                   lf_prepared *result, lf_error *error);

// The same for a colour, 0xRRGGBB.
bool lf_layer_of_color(uint32_t color, const lf_format *format, lf_layer_kind kind,
                       lf_prepared *result, lf_error *error);
