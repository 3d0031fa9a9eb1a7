// What FFmpeg does not tell of an H.264 stream.
#pragma once

#include <libavcodec/codec_par.h>
#include <stdbool.h>

// Whether its first parameter set has no chroma. FFmpeg calls such video 4:2:0.
bool lf_h264_is_monochrome(const AVCodecParameters *parameters);
