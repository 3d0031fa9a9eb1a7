// The row of buttons under the picture.
#pragma once

#include "window/window.h"

// It takes the bottom of the room, and has as many buttons as fit.
void toolbar_draw(window *self, SDL_FRect *room);
