// Gives frames their times in an output, and says where that cannot keep the input's.
#pragma once

#include "core/error.h"

#include <libavutil/rational.h>

typedef enum {
    LF_CLOCK_STAMPED,
    LF_CLOCK_COUNTED, // the output has a rate instead of timestamps
    LF_CLOCK_GIF,
} lf_clock_kind;

typedef struct {
    lf_clock_kind kind;
    AVRational from, to; // the time bases of the input and the output
    int64_t zero, limit; // the part of the input that the output covers, in the output's ticks
    int64_t frames, skipped;
    int64_t pts, duration; // of the last frame, in the output
    int64_t input_end;     // where the last frame would end, if it kept its time
} lf_output_clock;

// `to` may come back finer. A `duration` of 0 is all.
lf_output_clock lf_output_clock_start(lf_clock_kind kind, AVRational from, AVRational to,
                                      double start, double duration);

// Sets `pts` and `duration`. False for a frame that the output has no time for.
bool lf_output_clock_place(lf_output_clock *clock, int64_t pts, int64_t duration);

// After the last frame of a video.
void lf_output_clock_conclude(const lf_output_clock *clock, const char *name, lf_notifier notifier);
