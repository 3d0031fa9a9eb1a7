// The inside of the window. What it shows is in the view; this is only what drawing and input need.
#pragma once

#include "window/box_editor.h"
#include "window/client/sound.h"
#include "window/draw/picture.h"
#include "window/menu.h"
#include "window/panel.h"

// Lengths are in the canvas's units.
typedef struct {
    SDL_FPoint at;
    bool is_inside;
    bool is_down;
    widget held; // that the left button went down on
    SDL_FPoint pressed_at;
    double pressed_ms;
    int clicks;      // 2 for the second of a double click
    bool has_turned; // the wheel, since the pointer last moved
    widget turned;   // by that
} pointer;

// The rectangle that becomes a template.
typedef struct {
    bool is_awaited, is_dragged, adds;
    bool has_moved; // so it is no mere click
} selection;

// What a menu of files is for.
typedef struct {
    char folder[PATH_MAX];       // that it was last in
    const lf_parameter *setting; // null for any file
    bool (*use)(window *self, const char *path);
} file_wish;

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

    LF_LIST(widget) widgets; // as last drawn, from the bottom up
    const char *hint;        // of the one under the pointer, or null
    pointer pointer;
    selection selection;
    box_editor boxes;
    panel panel;
    menu menu;
    scrolling help;
    file_wish files;
    char message[512]; // the window's own
    double message_until_ms;
    float withholding_height; // of the notice, which keeps its room until then
    double withholding_until_ms;

    meter presenting, delay;
    double drawn_ms;
    bool undrawn, widgets_are_stale;
    bool shows_full_timings; // as last drawn
    bool has_been_used;      // by a key or a click
};

// Sends a command, and fetches the view that follows from it: pointers into the old one end here.
bool window_send(window *self, const char *const *words);
#define SEND(self, ...) window_send(self, (const char *const[]){__VA_ARGS__, NULL})

// Shows a message for a few seconds.
void window_tell(window *self, const char *format, ...) LF_PRINTF(2);

// The one that takes what is typed, or null.
text_field *window_field(window *self);

// In keys.c, pointer.c and drawing.c.
void handle_key_event(window *self, const SDL_Event *event);
void handle_pointer_event(window *self, const SDL_Event *event);
void draw_view(window *self);
