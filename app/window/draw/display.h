// The SDL window and its GL context. Everything that draws runs on the thread that opened it.
#pragma once

#include "device/device.h"

#include <SDL.h>
#include <epoxy/gl.h>

typedef struct {
    SDL_Window *window;
    SDL_GLContext context;
    bool is_full;      // as last set
    int width, height; // in pixels, as of display_begin
    float density;     // as of display_begin; 1 is 96 dots to the inch
    float desktop_density;
    SDL_Cursor *cursors[SDL_NUM_SYSTEM_CURSORS];
} display;

// The window stays hidden until display_fit. Close it after a failure too.
bool display_open(display *self, bool gles, lf_error *error);
void display_close(display *self);

lf_gl_handles display_gl_handles(void);

// Shows the window, at the picture's own size if that suits the screen.
void display_fit(display *self, const AVFrame *picture);

void display_set_cursor(display *self, SDL_SystemCursor shape);
void display_set_title(display *self, const char *prefix, const char *input, const char *backend);
void display_set_full_screen(display *self, bool full);

// Clears the window for a new drawing.
void display_begin(display *self);

// Converts the coordinates of a mouse event to pixels.
SDL_FPoint display_pixel_at(const display *self, int x, int y);

// Compiles and links two shaders, and returns zero on failure. The sources have no version line;
// `definitions` is put before both.
GLuint display_program(const char *definitions, const char *vertex, const char *fragment,
                       lf_error *error);

// Width over height, allowing for pixels that are not square.
double display_aspect_ratio(const AVFrame *picture);
