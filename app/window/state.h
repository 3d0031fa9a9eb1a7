// The inside of the window. What it shows is in the view; this is only what drawing needs.
#pragma once

#include "window/panel.h"
#include "window/picture.h"
#include "window/sound.h"
#include "window/window.h"

typedef enum { DRAG_NONE, DRAG_SPLIT, DRAG_SEEK, DRAG_TEMPLATE, DRAG_ADD_TEMPLATE } drag_kind;

typedef struct {
    drag_kind kind;
    SDL_FPoint from, to; // in the window's pixels
} drag;

// Where things were last drawn, in the canvas's units; empty for what was not.
typedef struct {
    SDL_FRect seek_bar, timings, panel, help;
} widget_areas;

struct window {
    const options *given;
    display display;
    canvas *canvas;
    sound sound;
    studio *studio;
    studio_view *view;

    picture picture;
    int input_serial;                      // that the picture was opened for
    int64_t shown_serial, original_serial; // of what its textures hold
    panel panel;
    drag drag;
    widget_areas areas;
    meter presenting, delay;
    bool undrawn;
    double drawn_ms;
};

// Sends a command, and fetches the view that follows from it.
bool window_send(window *self, const char *const *words);
#define SEND(self, ...) window_send(self, (const char *const[]){__VA_ARGS__, NULL})

// In keys.c, pointer.c and drawing.c.
void handle_key_event(window *self, const SDL_Event *event);
void handle_pointer_event(window *self, const SDL_Event *event);
void draw_view(window *self);
