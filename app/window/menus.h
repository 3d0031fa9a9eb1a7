// The window's menus.
#pragma once

#include "window/menu.h"

// In menus.c.
extern const menu_kind camera_menu, look_menu;

// Opens one of these two or the input menu in place of all else, or closes it if it is open.
void toggle_menu(window *self, const menu_kind *kind);

// In panel_menus.c: one that adds a filter, and one for the selected setting, which is a choice or
// a file.
void open_filter_menu(window *self);
void open_setting_menu(window *self);

// In file_menu.c.
extern const menu_kind input_menu;

// For a picture or a table. `use` gets the path, and returns whether the menu closes.
void open_asset_menu(window *self, const lf_parameter *setting,
                     bool (*use)(window *self, const char *path));

// Offers a file to such a menu. False if none is open, or it is for another kind of file.
bool asset_menu_takes(window *self, const char *path);
