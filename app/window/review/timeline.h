// The timeline of a review: its buttons, thumbnails, a bar for each track, the doubts and the
// waveform.
#pragma once

#include "window/review/previews.h"
#include "window/review/track_editor.h"

// In seconds. It is none unless the end lies after the start.
typedef struct {
    double start, end;
} time_span;

static inline bool span_is_set(time_span span)
{
    return span.end > span.start;
}

// Set the first four members, and leave the rest zero.
typedef struct {
    ui_context *ui;
    studio_client *client;
    previews *previews;
    track_editor *tracks;

    time_span shown;  // none for all
    time_span marked; // for an export
    time_span sound;  // that was dragged over on the waveform
    double last_time; // of the playhead, as last drawn
    SDL_FRect strip;  // that is divided by time, as last drawn
} timeline;

// For another input.
void timeline_reset(timeline *self);

// It takes the bottom of the room.
void timeline_draw(timeline *self, SDL_FRect *room);
