// The menus that the toolbar opens: cameras, files and looks.
#pragma once

#include "window/client/client.h"
#include "window/panels/file_browser.h"

typedef enum { MAIN_MENU_NONE, MAIN_MENU_CAMERAS, MAIN_MENU_FILES, MAIN_MENU_LOOKS } main_menu;

typedef struct {
    studio_client *client;
    menu *menu;
    file_browser *browser;
    const char *output_path; // a virtual camera that is fed must not be offered; may be null
} main_menus;

main_menu main_menus_current(const main_menus *self);

// Opens one in place of any other side panel, or closes it if it is open.
void main_menus_toggle(main_menus *self, main_menu which);
