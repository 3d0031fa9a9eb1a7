// The side panel that lists the keys.
#pragma once

#include "window/client/client.h"
#include "window/widgets/controls.h"

// The width that it needs for two columns. With less it has one, which may have to scroll.
static const float help_width = 608;

// It lies at the top right of the room.
void help_draw(ui_context *ui, studio_client *client, scroll_state *list, SDL_FRect room);
