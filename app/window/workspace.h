// Everything inside the window. The workspace owns the panels and the tools, connects them, lays
// them out, and decides which of them gets an event.
#pragma once

#include "window/panels/timings.h"
#include "window/tools/viewport.h"

typedef struct workspace workspace;

// All of these must outlive the workspace.
typedef struct {
    const options *given;
    display *display;
    ui_context *ui;
    studio_client *client;
    viewport *viewport;
    const window_times *times;
} workspace_options;

workspace *workspace_create(const workspace_options *wanted, lf_error *error);
void workspace_destroy(workspace **destroyed);

// Forgets what was selected or being selected in the last input.
void workspace_input_changed(workspace *self);

// Whether it has more to draw than last time, although the view is the same.
bool workspace_has_news(const workspace *self);

// These two need a view. The second returns whether the window has to be drawn again.
void workspace_draw(workspace *self);
bool workspace_handle_event(workspace *self, const SDL_Event *event);
