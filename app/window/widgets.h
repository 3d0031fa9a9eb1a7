// What the mouse can work. Each drawing lists its widgets anew, and events go to the last list.
#pragma once

#include "window/draw/canvas.h"
#include "window/window.h"

typedef struct widget widget;
typedef void widget_action(window *self, const widget *source);

// One without actions only keeps clicks from what lies under it.
struct widget {
    SDL_FRect area;
    widget_action *press, *drag, *release;                         // `drag` follows a press too
    void (*turn)(window *self, const widget *source, int notches); // positive is up
    int index, detail;                                             // for the actions
    void *subject;
    const char *command; // for send_command
    const char *hint;    // shown while the pointer is on it; it must last
};

// Returns whether the pointer is on it.
bool widget_add(window *self, widget added);

// The uppermost under the pointer, if need be of those that take the wheel. It may be null.
const widget *widget_under_pointer(const window *self, bool for_wheel);

widget_action send_command;

typedef enum { ICON_CLOSE, ICON_UP, ICON_DOWN } icon;

float button_width(window *self, const char *text);
void button_draw(window *self, widget button, const char *text, bool is_on);

// One without an action is dimmed.
void icon_draw(window *self, widget button, icon shape);

// Which rows of a list are in sight. All zeros is a fresh one.
typedef struct {
    int first, shown, count;
    int selected; // as last drawn
} scrolling;

void scroll_by(scrolling *list, int rows);

// Fits the list into that height, and brings the selected row into sight if it is another.
void scroll_fit(scrolling *list, int count, float height, float row, int selected);

// A plate with a heading, a button that closes it, and a list that the wheel scrolls. The list lies
// under `list_top`, in rows of that height.
typedef struct {
    SDL_FRect area;
    const char *heading;
    widget close;
    scrolling *list;
    float list_top, row;
} sheet;

void sheet_draw(window *self, sheet plate);

// The band of a row of the sheet that is selected or under the pointer.
void row_draw(window *self, widget row, bool is_selected);

// Take that much, and a gap, from one side of the room that is left.
void take_top(SDL_FRect *room, float height);
void take_bottom(SDL_FRect *room, float height);
void take_left(SDL_FRect *room, float width);
