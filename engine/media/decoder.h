// A video decoder that writes straight into pooled frames wherever the codec allows it.
#pragma once

#include "frame/pool.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

// The pool must outlive the decoder. `low_delay` forgoes the threads that hold frames back.
AVCodecContext *lf_decoder_open(const AVStream *stream, lf_frame_pool *pool, bool low_delay,
                                const char *name, lf_error *error);

// Whether frames of this format come from the pool.
bool lf_decoder_is_direct(const AVCodecContext *decoder, enum AVPixelFormat format);

bool lf_check_frame_size(int width, int height, const char *name, lf_error *error);
