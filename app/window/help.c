#include "window/help.h"

#include "window/key_list.h"
#include "window/state.h"
#include "window/theme.h"

static const float widest_column = 364, footer = 8;

// In sizes of the font: the widths of a column and of its keys, and the least and most of a row.
static const float column_ems = 24, keys_ems = 6.4f, tight_row = 1.3f, loose_row = 1.75f;

void help_draw(window *self, SDL_FRect room)
{
    const int columns = room.w >= help_width ? 2 : 1, rows = lf_divide_up(key_count, columns);
    const float column = fminf((room.w - 2 * padding) / (float)columns, widest_column),
                size = fminf(column / column_ems, 14),
                width = column * (float)columns + 2 * padding;
    const float height = room.h - heading_height - footer,
                row = av_clipf(height / (float)rows - 0.01f, tight_row * size, loose_row * size);
    const float x = room.x + room.w - width, top = room.y + heading_height;
    scroll_fit(&self->help, rows, height, row, 0);
    sheet_draw(self,
               (sheet){{x, room.y, width, heading_height + row * (float)self->help.shown + footer},
                       "Keys and mouse",
                       {.press = send_command, .command = "help"},
                       &self->help,
                       top,
                       row});
    for (int i = 0; i < key_count; i++) {
        const int shown = i % rows - self->help.first, side = i / rows;
        if (shown < 0 || shown >= self->help.shown)
            continue;
        const float left = x + padding + column * (float)side, y = top + row * (float)shown + size;
        canvas_text(self->canvas, left, y,
                    (text_style){.size = size, .color = accent, .bold = true}, "%s",
                    key_list[i].keys);
        canvas_text(self->canvas, left + keys_ems * size, y,
                    (text_style){.size = size, .color = bright}, "%s", key_list[i].action);
    }
}
