// A list to choose from, in a side panel, perhaps with a text field that narrows it.
#pragma once

#include "window/widgets/controls.h"
#include "window/widgets/text_field.h"

typedef struct {
    char name[NAME_MAX + 2]; // what is chosen
    char note[64];           // shown beside it
    const char *help;        // it must outlive the menu; may be null
} menu_item;

typedef struct {
    const char *placeholder; // of the text field; null for a menu without one
    const char *help;
    // Gets an item's name, or what is typed if no item matches. Returns whether the menu closes.
    bool (*choose)(void *owner, const char *value);
    // The name of the item in use, or null. The function may be null too.
    const char *(*current)(void *owner);
} menu_kind;

// With all but `ui` zero, it is closed.
typedef struct {
    ui_context *ui;
    const menu_kind *kind;
    void *owner;
    char heading[128];

    // Right after opening the menu, its owner may set these and sort the items.
    const char *help;      // for items without their own; at first the kind's
    char folder[PATH_MAX]; // shown under the heading, unless it is empty
    LF_LIST(menu_item) items;

    LF_LIST(int) matches; // the items whose names contain the field's text, prefix matches first
    int matched_edits;    // the field's `edits` for which `matches` was made
    int selected;         // among the matches
    text_field field;
    scroll_state list;
} menu;

// Replaces the menu that is open. `owner` is passed to the kind's functions.
void menu_open(menu *self, const menu_kind *kind, void *owner, const char *heading);
void menu_add(menu *self, const char *name, const char *note, const char *help);
void menu_close(menu *self);

bool menu_is_open(const menu *self);

// Null unless the menu is open and has one.
text_field *menu_field(menu *self);

// Takes a key or typed text. Returns false if the menu has no use for it.
bool menu_handle(menu *self, const SDL_Event *event);

// It lies at the top right of the room.
void menu_draw(menu *self, SDL_FRect room);
