// What the window tells the user: messages, errors of a user's filter, that frames are withheld,
// and that frames go out.
#pragma once

#include "studio/view.h"
#include "window/widgets/ui.h"

// Set the first two members, and leave the rest zero.
typedef struct {
    ui_context *ui;
    const char *output_path; // of the export or the virtual camera, or null

    // The notice about withheld frames keeps its room for a while after it has gone.
    float withholding_height;
    double withholding_until_ms;
} notice_area;

// Both take the bottom of the room. `size` is the window's. `message` may be null.
void notices_draw(notice_area *self, const studio_view *view, SDL_FPoint size, SDL_FRect *room);
void notices_draw_message(ui_context *ui, const char *message, SDL_FRect *room);

// A badge for each output that is being written. They take the top of the room, and are at most
// `compact_width` wide.
void notices_draw_badges(const notice_area *self, const studio_view *view, SDL_FRect *room);

// The same marks for the window's title: an empty text, or one that ends with a space.
const char *live_title_prefix(const studio_view *view, const char *output_path);
