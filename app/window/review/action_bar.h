// The row that says what is selected or waited for, with what can be done about it.
#pragma once

#include "window/review/timeline.h"
#include "window/tools/picture_tools.h"

typedef struct {
    ui_context *ui;
    studio_client *client;
    track_editor *tracks;
    picture_tools *tools;
    timeline *timeline;
} action_bar;

// It takes the bottom of the room, and shows the message in place of its own text unless that is
// null. Outside a review, it returns false and draws nothing if it has no buttons.
bool action_bar_draw(action_bar *self, const char *message, SDL_FRect *room);
