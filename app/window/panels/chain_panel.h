// The side panel that lists the filters with their settings, and passes clicks to the chain editor.
#pragma once

#include "window/panels/chain_editor.h"

// Set all but the last member.
typedef struct {
    ui_context *ui;
    studio_client *client;
    chain_editor *editor;
    const lf_format *format; // of the picture, which is the range of a position's slider

    scroll_state list;
} chain_panel;

// It lies at the top right of the room.
void chain_panel_draw(chain_panel *self, SDL_FRect room);
