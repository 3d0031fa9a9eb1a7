// The seek bar, with marks where each template has been seen so far.
#pragma once

#include "window/client/client.h"

// The width of the times on either side of its track.
static const float seek_label_width = 58;

// It takes the bottom of the room, if the input can seek.
void seek_bar_draw(ui_context *ui, studio_client *client, SDL_FRect *room);
