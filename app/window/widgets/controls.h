// Buttons, the toolbar and panels with a scrolling list, and the layout that they share.
#pragma once

#include "window/widgets/icons.h"
#include "window/widgets/ui.h"

// The `room` of a drawing function is the part of the window that is still free. These take a strip
// and a gap from one of its sides.
void take_top(SDL_FRect *room, float height);
void take_bottom(SDL_FRect *room, float height);
void take_left(SDL_FRect *room, float width);
void take_right(SDL_FRect *room, float width);

// Without a `press` action it is drawn as disabled.
typedef struct {
    const char *text; // may be null if it has an icon
    widget widget;    // its area is set when it is drawn
    bool is_on;
    bool is_main; // it stands out as the next thing to do
    icon icon;
} button;

void button_draw(ui_context *ui, const button *drawn, SDL_FRect area);

// Lines the buttons up from the right edge of `row` to the left, `spacing` apart. Returns the right
// edge of what stays free.
float buttons_draw_from_right(ui_context *ui, const button *buttons, int count, SDL_FRect row,
                              float spacing);

// The same from the left edge. Returns the left edge of what stays free.
float buttons_draw_from_left(ui_context *ui, const button *buttons, int count, SDL_FRect row,
                             float spacing);

// Takes the bottom of the room. Where not all fit, the last buttons lose their texts, and then
// their places.
void toolbar_draw(ui_context *ui, button *buttons, int count, SDL_FRect *room);

// A button without a `press` action is drawn as disabled.
void icon_button_draw(ui_context *ui, widget target, icon shape);

void progress_bar_draw(canvas *drawing, SDL_FRect area, double share);

// As 1:02 or 1:02:03.
typedef struct {
    char text[32];
} time_text;

time_text write_time(double seconds);

// Which rows of a list are visible. All zeros is a fresh one.
typedef struct {
    int first, shown, count;
    int selected; // as last drawn
} scroll_state;

void scroll_by(scroll_state *list, int rows);

// Fits `count` rows of height `row` into `height`. If the selection has changed, the list scrolls
// to it.
void scroll_fit(scroll_state *list, int count, float height, float row, int selected);

// The frame of a side panel: a background, a heading, a close button and a list's scroll bar.
typedef struct {
    SDL_FRect area;
    const char *heading;
    widget close;
    scroll_state *list;
    float list_top, row_height;
} panel_frame;

void panel_frame_draw(ui_context *ui, const panel_frame *frame);

// Adds a row of such a list, and highlights it if it is selected or under the pointer.
void list_row_draw(ui_context *ui, widget row, bool is_selected);
