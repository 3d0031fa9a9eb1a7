// The track or the doubt that the user has selected, and the tracks' outlines on the picture, by
// which they are moved and resized.
#pragma once

#include "window/tools/viewport.h"

// Set the first three members, and leave the rest zero.
typedef struct {
    ui_context *ui;
    studio_client *client;
    const viewport *viewport;

    int64_t selected; // an id; 0 for none
    int doubt_place;  // from 1; 0 for none
    lf_rect pressed;  // the box that is being dragged, as it was
} track_editor;

// Either is null unless one is selected and still there. They last as long as the view.
const lf_recorded_track *track_editor_track(const track_editor *self);
const doubt *track_editor_doubt(const track_editor *self);
bool track_editor_has_selection(const track_editor *self);

// It ends the walk through the doubts.
void track_editor_select(track_editor *self, int64_t id);

// Pauses at the doubt of that place, or at the first if there are fewer.
void track_editor_show_doubt(track_editor *self, int place);

// Sends a command about the selected track, if there is one. The argument may be null.
void track_editor_send(track_editor *self, const char *name, const char *argument);

// The same in the gallery, on the timeline and on the picture.
uint32_t track_color(const track_editor *self, const lf_recorded_track *track);

// Such as "face 3". Ids are shortened to their place in their series.
command_word track_title(const lf_recorded_track *track);

// Draw it right after the picture.
void track_editor_draw(track_editor *self);
