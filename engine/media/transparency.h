// The alpha of a frame's original, which the frame itself has lost.
#pragma once

#include "media/original.h"

// Whether any pixel is less than opaque.
bool lf_frame_is_transparent(const AVFrame *frame);

// A new frame: such a one as it looks on white, or on black.
AVFrame *lf_frame_flatten(const AVFrame *frame, bool on_white, lf_error *error);
