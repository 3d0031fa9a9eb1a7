// Edits the user's boxes: their places on the picture, and their times in lanes over the seek bar.
#pragma once

#include "window/tools/viewport.h"

// Set the first three members, and leave the rest zero.
typedef struct {
    ui_context *ui;
    studio_client *client;
    const viewport *viewport;

    bool is_open;
    int64_t selected;  // the id of a box; 0 for none
    float lanes_width; // as last drawn
} box_editor;

void box_editor_toggle(box_editor *self);

// A widget that does the same. The caller sets its area.
widget box_editor_toggle_widget(box_editor *self, const char *hint);

// Adds a box for a rectangle of the source, from the current time on.
void box_editor_add(box_editor *self, lf_rect area);

// Returns false if the editor is closed or has no use for the key.
bool box_editor_handle_key(box_editor *self, SDL_Keycode key);

// Draw the boxes right after the picture. The timeline takes the bottom of the room.
void box_editor_draw_boxes(box_editor *self);
void box_editor_draw_timeline(box_editor *self, SDL_FRect *room);
