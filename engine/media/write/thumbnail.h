#pragma once

#include "core/error.h"
#include "frame/format.h"

#include <libavcodec/packet.h>

// A part of a frame as a JPEG of that size. The part lies within the frame, on its chroma grid.
AVPacket *lf_jpeg_thumbnail(const AVFrame *frame, lf_rect part, lf_size size, lf_error *error);
