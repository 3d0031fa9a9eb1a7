// The panel that lists the chain and edits it. panel.c edits and takes the keys; panel_view.c and
// setting_row.c draw, and take the mouse.
#pragma once

#include "studio/view.h"
#include "window/text_field.h"

// In the last two, the selected setting waits for a text or for a colour.
typedef enum { PANEL_BROWSING, PANEL_TYPING, PANEL_PICKING } panel_mode;

// A filter's own row has the setting -1.
typedef struct {
    int entry, setting;
} panel_row;

// With Shift, a key or a notch of the wheel takes that many steps.
enum { LARGE_STEP = 10 };

enum { MAX_PANEL_ROWS = LF_MAX_STEPS * (LF_MAX_PARAMETERS + 3) };

// All zeros is a fresh one.
typedef struct {
    panel_mode mode;
    panel_row selected;
    scrolling list;
    text_field field;
    const lf_filter *wanted_filter; // while a menu asks for its first value
    char choice[LF_SETTING_LENGTH]; // the selected setting's, for its menu
} panel;

// An entry of the chain as commands name it.
typedef struct {
    char text[16];
} place_name;

place_name place_of(int entry);

// Lists the rows, and moves the selection to one of them.
int panel_rows(window *self, panel_row rows[MAX_PANEL_ROWS]);

// Null if the row has none, or is gone.
const lf_step *panel_step(const window *self, panel_row row);
const lf_parameter *panel_setting(const window *self, panel_row row);

// These act on the selected row; a chain is added after it.
bool panel_add(window *self, const char *chain);
void panel_switch(window *self);
void panel_move(window *self, int direction);
void panel_remove(window *self);
void panel_adjust(window *self, int steps);
bool panel_set(window *self, const char *value);
bool panel_set_number(window *self, double value);
void panel_begin_typing(window *self);
bool panel_set_typed(window *self);

// Takes a key or typed text. False for one that is not the panel's.
bool panel_handle(window *self, const SDL_Event *event);

// At the top right of the room.
void panel_draw(window *self, SDL_FRect room);

// For the panel's drawing. The widget of a row has it in `index` and `detail`.
widget row_widget(panel_row row, SDL_FRect area, widget_action *press);
bool select_row_of(window *self, const widget *source); // false if it is gone
void setting_row_draw(window *self, panel_row row, SDL_FRect area);
void palette_draw(window *self, SDL_FRect area);
