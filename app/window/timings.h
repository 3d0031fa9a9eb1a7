// The overlay's panel that sets the two backends' frame times side by side.
#pragma once

#include "window/window.h"

static const float full_timings_height = 446, compact_timings_height = 92;

// In the window's top left corner.
void timings_draw_full(window *self);

// It takes the top of the room.
void timings_draw_compact(window *self, SDL_FRect *room);

// From the form that is shown to the other.
void timings_switch_form(window *self);
