// The rows of buttons at the bottom: what to hide and Export, and then all other tools.
#pragma once

#include "window/panels/main_menus.h"
#include "window/review/dialogs.h"
#include "window/tools/picture_tools.h"

typedef struct {
    ui_context *ui;
    studio_client *client;
    main_menus *menus;
    picture_tools *tools;
    box_editor *boxes;
    dialogs *dialogs;
} toolbars;

// They take the bottom of the room. In a review, which needs the height, they share one row.
void toolbars_draw(toolbars *self, SDL_FRect *room);
