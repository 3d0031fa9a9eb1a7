// A list to choose from, perhaps with a field that narrows it. While it is open, it has the place
// of the panel. menus.h has the kinds.
#pragma once

#include "window/text_field.h"

typedef struct {
    char name[NAME_MAX + 2]; // what is chosen
    char note[64];           // shown beside it
    const char *help;        // it must last; may be null
} menu_item;

typedef struct {
    const char *prompt; // in the empty field; null for a menu without one
    const char *help;
    void (*open)(window *self); // for toggle_menu
    // Gets an item's name, or else what is typed. Returns whether the menu closes.
    bool (*choose)(window *self, const char *value);
    const char *(*current)(window *self); // the name of the item in use; both may be null
} menu_kind;

// All zeros is a closed one.
typedef struct {
    const menu_kind *kind;
    char heading[128];
    const char *help;     // unless the item has its own; at first the kind's
    char place[PATH_MAX]; // shown under the heading, if it is not empty
    LF_LIST(menu_item) items;
    LF_LIST(int) matches; // items with the field's text in their names, first those that begin so
    int matched_edits;    // of the field
    int selected;         // among the matches
    text_field field;
    scrolling list;
} menu;

void menu_open(window *self, const menu_kind *kind, const char *heading);
void menu_add(window *self, const char *name, const char *note, const char *help);
void menu_close(window *self);

// Takes a key or typed text. False for one that is not the menu's.
bool menu_handle(window *self, const SDL_Event *event);

// At the top right of the room.
void menu_draw(window *self, SDL_FRect room);
