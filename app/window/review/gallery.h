// A picture of each track. A click hides or spares it, and a drag all that it goes over.
#pragma once

#include "window/review/previews.h"
#include "window/review/track_editor.h"
#include "window/widgets/controls.h"

// Set the first four members, and leave the rest zero.
typedef struct {
    ui_context *ui;
    studio_client *client;
    previews *previews;
    track_editor *tracks;

    scroll_state rows;
    SDL_FPoint corner; // of the first tile, as last drawn
} gallery;

void gallery_draw(gallery *self, SDL_FRect area);
