// Joins a clock that restarts or jumps, as in recordings that were put one after the other. Each
// piece gets one offset for all its streams, so that they stay in step.
#pragma once

#include "core/memory.h"

#include <libavformat/avformat.h>

typedef struct {
    int piece;
    int64_t last;  // its joined time, or AV_NOPTS_VALUE
    bool overlaps; // its piece begins before the last one ended
} lf_joined_stream;

// Times are in microseconds.
typedef struct {
    bool joins_backward, joins_forward;
    LF_LIST(int64_t) offsets; // of the pieces after the first
    LF_LIST(lf_joined_stream) streams;
    int piece;                     // the latest that any stream has reached
    int64_t end;                   // of all picture and sound so far, or AV_NOPTS_VALUE
    int64_t first_join, last_join; // or AV_NOPTS_VALUE
} lf_joiner;

void lf_joiner_init(lf_joiner *joiner, const AVFormatContext *container);
void lf_joiner_free(lf_joiner *joiner);

// Moves the packet to its joined time. Sound that overlaps the last piece's is made empty.
bool lf_join(lf_joiner *joiner, const AVStream *stream, AVPacket *packet, lf_error *error);

// After a seek into that piece.
void lf_joiner_resume(lf_joiner *joiner, int piece);
