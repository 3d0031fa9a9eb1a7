// What the mouse does on the picture itself: it selects a template, or picks a colour. Both read
// the unfiltered picture, so the window shows that meanwhile. Outputs never get it.
#pragma once

#include "window/window.h"

bool shows_unfiltered(const window *self);

// Whether a rectangle is being dragged, or is waited for.
bool is_selecting(const window *self);

void toggle_selecting(window *self);

// False if neither tool is at work.
bool cancel_picture_tool(window *self);

// Before all other widgets.
void picture_tools_draw(window *self, SDL_FPoint size);

// After them: whether none is in the way, and the colour that a click would pick.
bool points_at_picture(const window *self);
void picture_tools_draw_sample(window *self);
