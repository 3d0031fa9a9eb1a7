// The decoded picture behind a frame whose RGB or alpha was lost in converting it, so that an image
// file can get back the pixels that no filter touched. It travels with the frame's properties.
#pragma once

#include "media/convert.h"

// What the chain did to a pixel.
typedef enum { LF_UNTOUCHED, LF_RECOLOURED, LF_COVERED } lf_touch;

// Takes over the original and `touches`, which is null or has an lf_touch for each pixel.
bool lf_frame_set_original(AVFrame *frame, AVFrame *original, uint8_t *touches, lf_error *error);

// Each is null if the frame has none.
const AVFrame *lf_frame_original(const AVFrame *frame);
const uint8_t *lf_frame_touches(const AVFrame *frame);

// Copies the pixels that no filter has touched from the original of `frame`, which must have
// touches. `result` is in packed RGB or in gray, with any alpha last.
bool lf_frame_restore(AVFrame *result, const AVFrame *frame, lf_scaler *scaler, lf_error *error);

// Whether any pixel of the frame's original is less than opaque.
bool lf_frame_is_transparent(const AVFrame *frame);

// A new frame that shows a transparent one on white, or on black.
AVFrame *lf_frame_flatten(const AVFrame *frame, bool on_white, lf_error *error);
