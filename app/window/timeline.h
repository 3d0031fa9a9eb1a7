// The seek bar, with marks where each template has been seen so far.
#pragma once

#include "search/box.h"
#include "window/canvas.h"

enum { TIMELINE_BINS = 1024 };

// Set the times and leave the rest zero. With `end` no later than `start`, there is no bar.
typedef struct {
    double start, end;           // seconds
    uint8_t seen[TIMELINE_BINS]; // a bit for each of the templates' colours
    SDL_FRect area;              // of the bar as last drawn, in the canvas's units
} timeline;

void timeline_note(timeline *self, double time, double duration, const lf_boxes *boxes);
void timeline_draw(timeline *self, canvas *drawing, SDL_FPoint window, double time);

bool timeline_is_at(const timeline *self, SDL_FPoint point);
double timeline_time_at(const timeline *self, float x);
