// The seek bar, with marks where each template has been seen so far.
#pragma once

#include "studio/sightings.h"
#include "window/canvas.h"

// Returns the area that seeks, which is empty if there is no bar.
SDL_FRect seek_bar_draw(const sightings *input, canvas *drawing, SDL_FPoint window, double time);

double seek_bar_time_at(const sightings *input, SDL_FRect area, float x);
