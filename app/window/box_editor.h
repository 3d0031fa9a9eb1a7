// Edits the user's boxes: their places on the picture, and their times in lanes over the seek bar.
#pragma once

#include "studio/box_tracks.h"
#include "window/widgets.h"

// All zeros is a closed one.
typedef struct {
    bool is_open;
    int64_t selected;     // 0 for none
    float timeline_width; // as last drawn
} box_editor;

void box_editor_toggle(window *self);
widget_action box_editor_press_toggle;

// For a rectangle of the source that has been dragged.
void box_editor_add(window *self, lf_rect area);

// False if it is closed, or the key is none of its own.
bool box_editor_handle_key(window *self, SDL_Keycode key);

// The first goes right over the picture, and the second over the seek bar.
void box_editor_draw_boxes(window *self);
void box_editor_draw_timeline(window *self, SDL_FRect *room);
