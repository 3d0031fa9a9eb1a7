// Editing the chain of filters: the selected row, the commands that act on it, the keys, and the
// menus that add a filter or choose a value. chain_panel.h draws it and takes the mouse.
#pragma once

#include "window/client/client.h"
#include "window/panels/file_browser.h"

// In the last two modes the selected setting waits for a text or for a colour.
typedef enum { CHAIN_BROWSING, CHAIN_TYPING, CHAIN_PICKING_COLOR } chain_editor_mode;

// The row of a filter itself has the setting -1.
typedef struct {
    int entry, setting;
} chain_row;

enum { MAX_CHAIN_ROWS = LF_MAX_STEPS * (1 + LF_MAX_PARAMETERS + LF_PLACING_COUNT) };

// Set the first four members, and leave the rest zero.
typedef struct {
    ui_context *ui;
    studio_client *client;
    menu *menu;
    file_browser *browser;

    chain_editor_mode mode;
    chain_row selected;
    text_field field;
    const lf_filter *new_filter;    // while a menu asks for its first value
    char choice[LF_SETTING_LENGTH]; // the selected setting's value, for its menu
} chain_editor;

// Lists the rows and returns their number. If the selected row is gone, the one before it is
// selected.
int chain_editor_list_rows(chain_editor *self, chain_row rows[MAX_CHAIN_ROWS]);

// Null if the row has none, or is gone. A step is valid as long as the view is.
const lf_step *chain_editor_step(const chain_editor *self, chain_row row);
const lf_parameter *chain_editor_setting(const chain_editor *self, chain_row row);

// Returns false if the row is gone or the panel is closed.
bool chain_editor_select(chain_editor *self, chain_row row);
bool chain_editor_is_selected(const chain_editor *self, chain_row row);

// These act on the selected row. A new filter is added after it.
void chain_editor_open_filter_menu(chain_editor *self);
void chain_editor_open_setting_menu(chain_editor *self); // for a choice or a file
void chain_editor_switch(chain_editor *self);
void chain_editor_move(chain_editor *self, int direction);
void chain_editor_remove(chain_editor *self);
void chain_editor_adjust(chain_editor *self, int steps, bool large_steps);
bool chain_editor_set_number(chain_editor *self, double value);

// Typing a value. The field is null at other times. Leaving it sets what has been typed.
void chain_editor_begin_typing(chain_editor *self);
text_field *chain_editor_field(chain_editor *self);
void chain_editor_leave_field(chain_editor *self);

// Picking a colour, as 0xRRGGBB or LF_COLOR_AUTO. It ends when the studio accepts one.
void chain_editor_begin_picking(chain_editor *self);
bool chain_editor_is_picking(const chain_editor *self);
void chain_editor_pick_color(chain_editor *self, double color);

// Ends typing or picking without setting anything.
void chain_editor_cancel(chain_editor *self);

// Takes a key or typed text. Returns false if the editor has no use for it.
bool chain_editor_handle(chain_editor *self, const SDL_Event *event);
