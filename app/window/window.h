// The window: it draws a studio's views, and turns keys, mouse and dropped files into its commands.
// All calls are for the program's first thread.
#pragma once

#include "studio/studio.h"
#include "window/draw/display.h"

typedef struct window window;

// The window stays hidden until window_show. Its GL context becomes the current one.
window *window_open(const options *given, lf_error *error);
void window_close(window **self);

sound_output window_sound(window *self);

// `first` describes the frames to come.
bool window_show(window *self, studio *shown, const AVFrame *first, lf_error *error);

// Returns when the studio has ended. After a failure, it tells the studio to quit.
bool window_run(window *self, lf_error *error);

// Hides the window, and releases all that it holds of the studio and its device.
void window_hide(window *self);
