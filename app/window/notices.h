// What the window has to say: that frames go out or are withheld, complaints, messages and hints.
#pragma once

#include "window/window.h"

// They take the bottom of the room. `size` is the window's.
void notices_draw(window *self, SDL_FPoint size, SDL_FRect *room);

// A badge for each output that is live. They take the top of the room, at most `compact_width`
// wide.
void badges_draw(window *self, SDL_FRect *room);

// The same for the window's title: empty, or with a space at the end.
const char *live_title(const window *self);
