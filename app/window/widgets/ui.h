// The context of the immediate-mode widgets: the canvas, the mouse pointer and hit testing. Each
// drawing lists its widgets anew, and mouse events go to the list of the last drawing.
#pragma once

#include "window/draw/canvas.h"

typedef struct ui_context ui_context;
typedef struct widget widget;

// Positions are in the canvas's units.
typedef struct {
    SDL_FPoint at, pressed_at;
    double pressed_ms;
    int clicks;        // 2 for the second click of a double click
    bool is_inside;    // the window
    bool is_down;      // the left button
    bool has_scrolled; // the wheel has turned since the pointer last moved
} pointer;

typedef struct {
    void *owner; // the target's
    const widget *target;
    const pointer *mouse;
    int notches; // of the wheel; positive is up
} widget_event;

typedef void widget_action(const widget_event *event);

// A widget without actions only keeps clicks from reaching what lies under it.
struct widget {
    SDL_FRect area;
    void *owner;                           // the part that drew it, for the actions
    widget_action *press, *drag, *release; // `drag` is also called right after `press`
    widget_action *scroll;
    bool captures_wheel; // it keeps the wheel until the pointer moves
    int index, detail;   // these three mean whatever the actions want
    const void *subject;
    const char *hint; // shown while the pointer is on it; it must be a static text
};

enum { MAX_MESSAGE_BYTES = 512 };

typedef struct {
    char text[MAX_MESSAGE_BYTES];
    double since_ms; // on lf_now_ms(); minus infinity before the first
} ui_message;

// It needs a current GL context.
ui_context *ui_create(lf_error *error);
void ui_destroy(ui_context **ui);

canvas *ui_canvas(const ui_context *self);
const pointer *ui_pointer(const ui_context *self);

// A drawing lies between these two. A unit is `scale` pixels. Returns the window's size in units.
SDL_FPoint ui_begin(ui_context *self, const display *screen, float scale);
void ui_end(ui_context *self);

// Later widgets lie over earlier ones. Returns whether the pointer hovers over this one.
bool ui_add(ui_context *self, widget added);

// The topmost widget under the pointer, and the one on which the left button is held. May be null.
const widget *ui_widget_under_pointer(const ui_context *self);
const widget *ui_held_widget(const ui_context *self);

// The hint of the widget that the pointer hovered over when this drawing began, or null.
const char *ui_hint(const ui_context *self);

// These take the mouse's events and call the widgets' actions. The first returns whether the window
// has to be drawn again.
bool ui_move_pointer(ui_context *self, SDL_FPoint pixel);
void ui_leave(ui_context *self);
void ui_press(ui_context *self, int clicks);
void ui_release(ui_context *self);
void ui_scroll(ui_context *self, int notches);

// Whether the pointer is far enough from where it was pressed for a drag, and not a shaky click.
bool pointer_has_dragged(const pointer *mouse);

// A message for the user that does not come from the studio, such as why a paste failed.
void ui_show_message(ui_context *self, const char *format, ...) LF_PRINTF(2);
const ui_message *ui_last_message(const ui_context *self);
