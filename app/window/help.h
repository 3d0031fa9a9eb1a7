// The list of keys in the window.
#pragma once

#include "window/window.h"

// That it needs for two columns. With less it has one, which may have to scroll.
static const float help_width = 608;

// At the top right of the room.
void help_draw(window *self, SDL_FRect room);
