#include "window/toolbar.h"

#include "window/menus.h"
#include "window/picture_tools.h"
#include "window/state.h"
#include "window/theme.h"

static const float height = 36, inset = 4;

typedef struct {
    const char *text, *hint;
    bool is_on;
    const char *command;
    const menu_kind *menu;
    widget_action *press; // of one that has neither
} tool;

static void press_tool(window *self, const widget *source)
{
    if (source->command)
        send_command(self, source);
    else
        toggle_menu(self, source->subject);
}

static void press_find(window *self, const widget *source)
{
    (void)source;
    toggle_selecting(self);
}

void toolbar_draw(window *self, SDL_FRect *room)
{
    const studio_view *view = self->view;
    // The last ones are the first to go.
    const tool tools[] = {
        {"Camera", "Choose a camera (k)", .menu = &camera_menu},
        {"Open", "Open a file (i)", .menu = &input_menu},
        {"Looks", "Try a look (l)", .menu = &look_menu},
        {"Filters", "Edit the chain of filters (p)", view->shows.panel, .command = "panel"},
        {"Help", "List the keys (h)", view->shows.help, .command = "help"},
        {"Record", "Start or stop recording (r)", view->notices.is_recording, .command = "record"},
        {"Find", "Search for a part of the picture (t)", self->selection.is_awaited,
         .press = press_find},
        {"Pause", "Pause or go on (Space)", view->input.paused, .command = "pause"},
        {"Split", "Before and after (v)", view->shows.split, .command = "split"},
        {"Photo", "Save the picture as a PNG (s)", .command = "snapshot"},
        {"Boxes", "Add, move and delete boxes (b)", .press = box_editor_press_toggle},
        {"Mute", "Sound off or on (m)", view->input.is_muted, .command = "mute"},
        {"Full screen", "Fill the screen (f)", view->shows.full_screen, .command = "fullscreen"},
    };
    int count = 0;
    float width = inset;
    while (count < LF_COUNT(tools) &&
           width + button_width(self, tools[count].text) + inset <= room->w)
        width += button_width(self, tools[count++].text) + inset;
    const SDL_FRect bar = {room->x + (room->w - width) / 2, room->y + room->h - height, width,
                           height};
    widget_add(self, (widget){.area = bar});
    canvas_rect(self->canvas, bar, 12, backdrop);
    float x = bar.x + inset;
    for (const tool *each = tools; each < tools + count; each++) {
        const SDL_FRect area = {x, bar.y + inset, button_width(self, each->text),
                                height - 2 * inset};
        button_draw(self,
                    (widget){area, each->press ? each->press : press_tool,
                             .subject = (void *)each->menu, .command = each->command,
                             .hint = each->hint},
                    each->text, each->menu ? self->menu.kind == each->menu : each->is_on);
        x += area.w + inset;
    }
    take_bottom(room, height);
}
