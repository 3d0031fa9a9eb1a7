// The overlay's panel that sets the frame times of the two backends side by side.
#pragma once

#include "window/client/client.h"

static const float full_timings_height = 446, compact_timings_height = 92;

// The times that the window measures itself.
typedef struct {
    meter present; // from taking a frame to the end of the buffer swap
    meter delay;   // from a camera's capture to the same moment
} window_times;

typedef struct {
    ui_context *ui;
    studio_client *client;
    const window_times *window;
    bool is_full; // the layout sets it before each drawing
} timings_panel;

// Both lie in the window's top left corner.
void timings_draw_full(timings_panel *self);
void timings_draw_compact(timings_panel *self);

// Switches from the form that is shown, full or compact, to the other.
void timings_switch_form(timings_panel *self);
