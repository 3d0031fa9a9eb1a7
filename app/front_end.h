// The ways to control a studio: its window and its control socket. Either may be missing.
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

// Call it first, because a device that shares textures with the window needs its GL context. A
// failure is only reported by front_end_connect, so that a mistake in the user's files, which a
// display would not cure, is reported before it.
void front_end_open_window(front_end *self, const options *given);

// Fails if a window is wanted but missing. It must come before any output is opened.
bool front_end_connect(front_end *self, const options *given, lf_error *error);

// Calls `work`, which gives the studio frames like `first`, and runs the window meanwhile.
bool front_end_run(front_end *self, const AVFrame *first, bool (*work)(void *, lf_error *),
                   void *argument, lf_error *error);

// Closes the socket and the studio, and makes the window release the device. Close the hardware
// next, and then call window_close. All files must be finished and the exit status known, because
// from here on the program may be ended by force.
void front_end_close(front_end *self);
