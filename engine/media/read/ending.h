// Whether a file that has been read to its end was whole. FFmpeg ends most formats quietly wherever
// the bytes do.
#pragma once

#include <libavformat/avformat.h>

typedef enum { LF_ENDING_UNKNOWN, LF_ENDING_WHOLE, LF_ENDING_CUT } lf_ending;

// `unused` is how many bytes were read after the last packet. It may move in the file.
lf_ending lf_ending_of(const AVFormatContext *container, int64_t unused);
