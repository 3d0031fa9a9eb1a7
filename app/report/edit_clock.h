// The timecodes of an edit list.
#pragma once

#include "media/read/source.h"

#include <libavutil/bprint.h>

typedef struct {
    double rate;       // of the frames
    double first_time; // of the first frame, in seconds of the input
    int64_t first;     // the frames from midnight to its timecode
    bool drops;        // the timecode skips numbers to keep up with the time of day
} edit_clock;

// A source without a timecode starts at midnight, and drops nothing.
edit_clock edit_clock_of(const lf_source_info *source);

// The frame that begins at that time of the input, counted from midnight.
int64_t edit_clock_frame(const edit_clock *self, double seconds);

// Appends HH:MM:SS:FF, or HH:MM:SS;FF if the clock drops.
void edit_clock_print(const edit_clock *self, int64_t frame, AVBPrint *text);
