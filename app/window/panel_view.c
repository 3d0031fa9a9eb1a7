#include "window/state.h"

#include "window/menus.h"
#include "window/theme.h"

#include <libavutil/avstring.h>

static const float help_line = 17, icon_width = 24, palette_height = 32;

// With less height than this, the panel does without the list of its keys.
static const float roomy_height = 400;

widget row_widget(panel_row row, SDL_FRect area, widget_action *press)
{
    return (widget){area, press, .index = row.entry, .detail = row.setting};
}

bool select_row_of(window *self, const widget *source)
{
    const panel_row row = {source->index, source->detail};
    if (!self->view->shows.panel || !panel_step(self, row))
        return false;
    self->panel.selected = row;
    self->panel.mode = PANEL_BROWSING;
    return true;
}

static void press_row(window *self, const widget *source)
{
    select_row_of(self, source);
}

static void press_switch(window *self, const widget *source)
{
    if (select_row_of(self, source))
        panel_switch(self);
}

static void press_up(window *self, const widget *source)
{
    if (select_row_of(self, source))
        panel_move(self, -1);
}

static void press_down(window *self, const widget *source)
{
    if (select_row_of(self, source))
        panel_move(self, 1);
}

// A double click must not take the next filter too, which may be one that hides.
static void press_remove(window *self, const widget *source)
{
    if (self->pointer.clicks == 1 && select_row_of(self, source))
        panel_remove(self);
}

static void press_add(window *self, const widget *source)
{
    (void)source;
    open_filter_menu(self);
}

static void draw_switch(window *self, panel_row row, SDL_FRect area, bool on)
{
    widget toggle = row_widget(row, (SDL_FRect){area.x - 4, area.y, 36, area.h}, press_switch);
    toggle.hint = on ? "Switch it off" : "Switch it on";
    widget_add(self, toggle);
    canvas_rect(self->canvas, (SDL_FRect){area.x, area.y + 5, 28, 16}, 8, on ? accent : 0xffffff38);
    canvas_rect(self->canvas, (SDL_FRect){area.x + (on ? 14.0f : 2.0f), area.y + 7, 12, 12}, 6,
                on ? ink : dim);
}

static void draw_filter(window *self, panel_row row, SDL_FRect area)
{
    const editable_chain *chain = &self->view->chain;
    const chain_entry *item = &chain->entries[row.entry];
    const lf_filter *filter = item->step.filter;
    const watched_file *file = editable_chain_file(chain, filter);
    const bool is_wrong = item->on && file && file->complaint;
    const char *note = !item->on                                            ? "off"
                       : is_wrong                                           ? "error"
                       : item->look                                         ? item->look
                       : row.entry > 0 && (filter->traits & LF_BEGINS_PASS) ? "new pass"
                                                                            : "";
    const text_style small = {12, is_wrong ? alarm_red : dim, false, ALIGN_RIGHT, 0};
    const float icons = area.x + area.w + 2 - 3 * icon_width,
                room = icons - area.x - 46 - canvas_text_width(self->canvas, small, note);
    draw_switch(self, row, area, item->on);
    canvas_text(self->canvas, area.x + 36, area.y + 18,
                (text_style){14, item->on ? bright : dim, true, ALIGN_LEFT, room}, "%s",
                av_basename(filter->name));
    canvas_text(self->canvas, icons - 4, area.y + 17, small, "%s", note);
    const struct {
        icon shape;
        widget_action *press;
        const char *hint;
    } buttons[] = {{ICON_UP, row.entry > 0 ? press_up : NULL, "Move it earlier"},
                   {ICON_DOWN, row.entry + 1 < chain->count ? press_down : NULL, "Move it later"},
                   {ICON_CLOSE, press_remove, "Remove it"}};
    for (int i = 0; i < LF_COUNT(buttons); i++) {
        widget button =
            row_widget(row, (SDL_FRect){icons + icon_width * (float)i, area.y, icon_width, area.h},
                       buttons[i].press);
        button.hint = buttons[i].hint;
        icon_draw(self, button, buttons[i].shape);
    }
}

static void draw_buttons(window *self, float right, float top)
{
    const struct {
        const char *text;
        widget button;
    } buttons[] = {
        {"+ Add", {.press = press_add, .hint = "Add a filter after the selected one (a)"}},
        {"Save",
         {.press = send_command, .command = "save-preset", .hint = "Write all to a preset (w)"}}};
    for (int i = 0; i < LF_COUNT(buttons); i++) {
        widget button = buttons[i].button;
        const float width = button_width(self, buttons[i].text);
        button.area = (SDL_FRect){right - width, top, width, row_height};
        button_draw(self, button, buttons[i].text, i == 0);
        right -= width + 6;
    }
}

typedef struct {
    char text[1024];
} help_text;

// That of a setting goes on from its name.
static help_text help_of(const window *self, panel_row row)
{
    const lf_step *step = panel_step(self, row);
    const lf_parameter *setting = panel_setting(self, row);
    help_text help = {"No filters yet. Add one, or try a look."};
    // A text's own help is about the quotes that only a chain needs.
    if (setting)
        snprintf(help.text, sizeof help.text, "%s: %s", setting->name,
                 setting->type == LF_PARAMETER_TEXT ? "any text, without quotes" : setting->help);
    else if (step)
        av_strlcpy(help.text, step->filter->help, sizeof help.text);
    return help;
}

// What lies under the rows.
typedef struct {
    text_style style;
    int help_lines;
    const char *keys; // or null
    bool has_palette, has_templates;
} footer;

static float footer_height(const footer *parts)
{
    return 22 + help_line * (float)(parts->help_lines + (parts->keys ? 2 : 0)) +
           (parts->has_palette ? palette_height : 0) + (parts->has_templates ? row_height + 6 : 0);
}

// Room for the longest help keeps the rows from moving under the pointer.
static footer plan_footer(window *self, const panel_row *rows, int count, float height)
{
    footer parts = {{12, bright, false, ALIGN_LEFT, panel_width - 2 * padding},
                    1,
                    .has_palette = self->panel.mode == PANEL_PICKING,
                    .has_templates = self->view->template_count > 0};
    for (int i = 0; i < count; i++)
        parts.help_lines = FFMAX(parts.help_lines, canvas_count_lines(self->canvas, parts.style,
                                                                      help_of(self, rows[i]).text));
    if (height >= roomy_height)
        parts.keys = self->panel.mode == PANEL_TYPING
                         ? "Type or paste a value\nEnter set  ·  Esc cancel"
                         : "↑↓ select  ·  ←→ change  ·  Enter switch or type\n"
                           "Shift ↑↓ move  ·  a add  ·  x remove  ·  Esc close";
    return parts;
}

static void draw_footer(window *self, footer parts, float left, float top, const char *help)
{
    const float width = parts.style.max_width;
    if (parts.has_templates) {
        button_draw(self,
                    (widget){{left, top + 4, width, row_height},
                             send_command,
                             .command = "remove-template",
                             .hint = "Stop searching for it (Backspace)"},
                    "Remove the last template", false);
        top += row_height + 6;
    }
    canvas_rect(self->canvas, (SDL_FRect){left, top + 5, width, 1}, 0, rule);
    if (parts.has_palette) {
        palette_draw(self, (SDL_FRect){left, top + 13, width, palette_height - 8});
        top += palette_height;
    }
    canvas_paragraph(self->canvas, left, top + 24, parts.style, help_line, parts.help_lines, help);
    parts.style.color = dim;
    if (parts.keys)
        canvas_paragraph(self->canvas, left, top + 24 + help_line * (float)parts.help_lines,
                         parts.style, help_line, 2, parts.keys);
}

void panel_draw(window *self, SDL_FRect room)
{
    panel *state = &self->panel;
    panel_row rows[MAX_PANEL_ROWS];
    const int count = panel_rows(self, rows);
    int selected = 0;
    while (selected < count && memcmp(&rows[selected], &state->selected, sizeof *rows) != 0)
        selected++;
    const footer parts = plan_footer(self, rows, count, room.h);
    scroll_fit(&state->list, count, room.h - heading_height - footer_height(&parts), row_height,
               selected);
    const float x = room.x + room.w - panel_width, list_top = room.y + heading_height,
                list_end = list_top + row_height * (float)state->list.shown;
    sheet_draw(self, (sheet){{x, room.y, panel_width, list_end + footer_height(&parts) - room.y},
                             "Filters",
                             {.press = send_command, .command = "panel"},
                             &state->list,
                             list_top,
                             row_height});
    draw_buttons(self, x + panel_width - 44, room.y + 10);
    panel_row explained = state->selected;
    for (int i = 0; i < state->list.shown; i++) {
        const panel_row row = rows[state->list.first + i];
        const SDL_FRect area = {x + padding, list_top + row_height * (float)i,
                                panel_width - 2 * padding, row_height};
        row_draw(self, row_widget(row, area, press_row), state->list.first + i == selected);
        (row.setting < 0 ? draw_filter : setting_row_draw)(self, row, area);
        if (state->mode == PANEL_BROWSING && !self->pointer.is_down && self->pointer.is_inside &&
            SDL_PointInFRect(&self->pointer.at, &area))
            explained = row;
    }
    draw_footer(self, parts, x + padding, list_end, help_of(self, explained).text);
}
