// What people reach a studio through: its window and its control socket, either of which may be
// missing.
#pragma once

#include "studio/asset_watcher.h"
#include "studio/control.h"
#include "window/window.h"

// All zeros is a closed one.
typedef struct {
    window *window;
    lf_error window_error; // why there is none
    studio *studio;
    control *control;
    asset_watcher *watcher;
} front_end;

// The first step, since a device that shares with the window needs its GL context. A failure is
// reported by front_end_connect: a mistake in the files comes first, and would be one with a
// display too.
void front_end_open_window(front_end *self, const options *given);

// Fails if a window is wanted but missing. It must come before any output is opened.
bool front_end_connect(front_end *self, const options *given, lf_error *error);

// Calls `work`, which gives the studio frames like `first`, and runs the window meanwhile.
bool front_end_run(front_end *self, const AVFrame *first, bool (*work)(void *, lf_error *),
                   void *argument, lf_error *error);

// Closes the socket and the studio, and what the window has of the hardware. After the hardware,
// call window_close. All files must be finished and the status settled, since the program may now
// be ended by force.
void front_end_close(front_end *self);
