// Hands out an input's frames when they are due. Files loop; a camera that goes away is waited for.
#pragma once

#include "media/read/reader.h"

typedef struct {
    lf_source_options options;
    lf_source *source;
    lf_reader *reader;
    AVFrame *frame, *upcoming;
    int64_t frame_index, next_index;   // see lf_timed_frame
    double frame_time, frame_duration; // seconds
    double end;      // of the part that plays; 0 if it cannot seek, or there is no telling
    double from;     // where the last seek went
    double clock_ms; // when the input's time zero was, or would have been
    double end_ms;   // when `frame` has been shown for long enough
    double retry_ms;
    long dropped_earlier;
    bool paused, anchored, can_copy;
    bool steps;    // the next frame comes even while it is paused
    bool jumped;   // `frame` does not follow the one before; the caller clears it
    bool resumed;  // a pause lies before `frame`; the caller clears it
    bool reopened; // so the format may have changed; the caller clears it
} playback;

typedef enum {
    PLAYBACK_WAIT,
    PLAYBACK_FRAME,
    PLAYBACK_END,
    PLAYBACK_LOST,
    PLAYBACK_FAILED
} playback_event;

// The options' strings must outlive it. After a failure it holds nothing.
bool playback_open(playback *self, const lf_source_options *options, lf_error *error);
void playback_close(playback *self);

// Waits at most `timeout_ms`. After PLAYBACK_FRAME, `frame` is a new one. PLAYBACK_LOST and
// PLAYBACK_FAILED come with an error; the first is a camera that may come back.
playback_event playback_poll(playback *self, double timeout_ms, lf_error *error);

void playback_toggle_pause(playback *self);

// For an input that can seek, and a time that is not before its start.
bool playback_seek(playback *self, double seconds, lf_error *error);

// The input's time at this moment; NaN while the picture stands or is late.
double playback_time(const playback *self);

// Whether no new frames are coming: it is paused, or shows a still or the end of a pipe.
static inline bool playback_is_standing(const playback *self)
{
    return self->paused || !self->reader;
}

long playback_dropped(const playback *self);
