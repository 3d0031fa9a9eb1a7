#include "window/panels/help.h"

#include "window/client/keys.h"
#include "window/widgets/theme.h"

static const float max_column_width = 364, footer = 8;

// In ems: the widths of a column and of its keys, and the smallest and largest height of a row.
static const float column_ems = 24, keys_ems = 6.4f, tight_row = 1.3f, loose_row = 1.75f;

void help_draw(ui_context *ui, studio_client *client, scroll_state *list, SDL_FRect room)
{
    canvas *drawing = ui_canvas(ui);
    const int columns = room.w >= help_width ? 2 : 1, rows = lf_divide_up(key_count, columns);
    const float column = fminf((room.w - 2 * padding) / (float)columns, max_column_width),
                size = fminf(column / column_ems, 14),
                width = column * (float)columns + 2 * padding;
    const float height = room.h - heading_height - footer,
                row = av_clipf(height / (float)rows - 0.01f, tight_row * size, loose_row * size);
    const float x = room.x + room.w - width, top = room.y + heading_height;
    scroll_fit(list, rows, height, row, 0);
    panel_frame_draw(
        ui, &(panel_frame){{x, room.y, width, heading_height + row * (float)list->shown + footer},
                           "Keys and mouse",
                           command_widget(client, "help", NULL),
                           list,
                           top,
                           row});
    for (int i = 0; i < key_count; i++) {
        const int shown = i % rows - list->first, side = i / rows;
        if (shown < 0 || shown >= list->shown)
            continue;
        const float left = x + padding + column * (float)side, y = top + row * (float)shown + size;
        canvas_text(drawing, left, y, (text_style){.size = size, .color = accent, .bold = true},
                    "%s", key_list[i].keys);
        canvas_text(drawing, left + keys_ems * size, y, (text_style){.size = size, .color = bright},
                    "%s", key_list[i].action);
    }
}
