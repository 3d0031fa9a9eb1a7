#include "window/state.h"

#include "window/theme.h"

#include <libavutil/avstring.h>

static const float field_height = 28, place_height = 22, help_line = 17;
enum { UNMATCHED = -1 };

void menu_close(window *self)
{
    free(self->menu.items.items);
    free(self->menu.matches.items);
    self->menu = (menu){0};
}

void menu_open(window *self, const menu_kind *kind, const char *heading)
{
    menu_close(self);
    self->panel.mode = PANEL_BROWSING;
    self->selection.is_awaited = false;
    self->menu.kind = kind;
    self->menu.help = kind->help;
    self->menu.matched_edits = UNMATCHED;
    av_strlcpy(self->menu.heading, heading, sizeof self->menu.heading);
}

void menu_add(window *self, const char *name, const char *note, const char *help)
{
    menu_item item = {.help = help};
    av_strlcpy(item.name, name, sizeof item.name);
    av_strlcpy(item.note, note, sizeof item.note);
    lf_error error;
    if (!lf_list_reserve(&self->menu.matches, self->menu.items.count + 1, &error) ||
        !lf_list_push(&self->menu.items, item, &error))
        window_tell(self, "%s", error.message);
}

static bool is_current(window *self, const menu_item *item)
{
    const char *current = self->menu.kind->current ? self->menu.kind->current(self) : NULL;
    return current && strcmp(current, item->name) == 0;
}

static void find_matches(window *self)
{
    menu *open = &self->menu;
    if (open->matched_edits == open->field.edits)
        return;
    open->matched_edits = open->field.edits;
    open->matches.count = open->selected = open->list.first = 0;
    for (int inside = 0; inside < 2; inside++) {
        for (int i = 0; i < open->items.count; i++) {
            const menu_item *item = &open->items.items[i];
            const char *found = av_stristr(item->name, open->field.text);
            if (!found || (found > item->name) != inside)
                continue;
            open->selected = is_current(self, item) ? open->matches.count : open->selected;
            open->matches.items[open->matches.count++] = i;
        }
    }
}

static const menu_item *match_at(const menu *open, int index)
{
    return index < open->matches.count ? &open->items.items[open->matches.items[index]] : NULL;
}

static void choose_selected(window *self)
{
    const menu *open = &self->menu;
    const menu_item *item = match_at(open, open->selected);
    // The choice may replace the menu.
    char value[PATH_MAX];
    av_strlcpy(value, item ? item->name : open->field.text, sizeof value);
    if (value[0] && open->kind->choose(self, value))
        menu_close(self);
}

bool menu_handle(window *self, const SDL_Event *event)
{
    menu *open = &self->menu;
    find_matches(self);
    const SDL_Keycode code = event->type == SDL_KEYDOWN ? event->key.keysym.sym : SDLK_UNKNOWN;
    const int rows = (code == SDLK_DOWN) - (code == SDLK_UP) +
                     FFMAX(open->list.shown, 1) * ((code == SDLK_PAGEDOWN) - (code == SDLK_PAGEUP));
    if (rows != 0) {
        open->selected = av_clip(open->selected + rows, 0, FFMAX(open->matches.count - 1, 0));
    } else if (code == SDLK_RETURN) {
        if (!event->key.repeat)
            choose_selected(self);
    } else if (open->kind->prompt) {
        field_handle(self, &open->field, event);
    } else {
        return false;
    }
    return true;
}

// The second click of a double one would choose whatever the first has brought there.
static void press_item(window *self, const widget *source)
{
    if (self->pointer.clicks > 1 || !self->menu.kind)
        return;
    self->menu.selected = source->index;
    choose_selected(self);
}

static void press_close(window *self, const widget *source)
{
    (void)source;
    menu_close(self);
}

static void draw_item(window *self, const menu_item *item, SDL_FRect row)
{
    const bool in_use = is_current(self, item);
    const text_style note = {13, dim, false, ALIGN_RIGHT, row.w * 0.65f};
    const float room = row.w - canvas_text_width(self->canvas, note, item->note) - gap;
    canvas_text(self->canvas, row.x, row.y + 18,
                (text_style){14, in_use ? accent : bright, in_use, ALIGN_LEFT, room}, "%s",
                item->name);
    canvas_text(self->canvas, row.x + row.w - 2, row.y + 18, note, "%s", item->note);
}

// The end of a path says the most.
static void draw_place(window *self, float left, float top, float width)
{
    const text_style style = {.size = 12, .color = dim};
    const char *whole = self->menu.place, *shown = whole;
    while (canvas_text_width(self->canvas, style, shown) > width - 12 && strchr(shown + 1, '/'))
        shown = strchr(shown + 1, '/');
    canvas_text(self->canvas, left, top + 10, (text_style){12, dim, false, ALIGN_LEFT, width},
                "%s%s", shown > whole ? "…" : "", shown);
}

static const char *help_of(const menu *open, int index)
{
    const menu_item *item = match_at(open, index);
    return item && item->help ? item->help : open->help;
}

void menu_draw(window *self, SDL_FRect room)
{
    menu *open = &self->menu;
    find_matches(self);
    const float x = room.x + room.w - panel_width, left = x + padding,
                width = panel_width - 2 * padding;
    const float field_top = room.y + heading_height + (open->place[0] ? place_height : 0),
                list_top = field_top + (open->kind->prompt ? field_height + 6 : 0);
    const text_style small = {12, dim, false, ALIGN_LEFT, width};
    // Room for the longest help keeps the rows from moving under the pointer.
    int lines = canvas_count_lines(self->canvas, small, help_of(open, open->selected));
    for (int i = 0; i < open->items.count && open->items.items[i].help; i++)
        lines = FFMAX(lines, canvas_count_lines(self->canvas, small, open->items.items[i].help));
    const float footer = 22 + help_line * (float)lines;
    scroll_fit(&open->list, open->matches.count, room.y + room.h - list_top - footer, row_height,
               open->selected);
    const float list_end = list_top + row_height * (float)open->list.shown;
    sheet_draw(self, (sheet){{x, room.y, panel_width, list_end + footer - room.y},
                             open->heading,
                             {.press = press_close},
                             &open->list,
                             list_top,
                             row_height});
    draw_place(self, left, room.y + heading_height, width);
    if (open->kind->prompt)
        field_draw(self, &open->field, (SDL_FRect){left - 4, field_top, width + 8, field_height},
                   open->kind->prompt);
    int explained = open->selected;
    for (int i = 0; i < open->list.shown; i++) {
        const int index = open->list.first + i;
        const SDL_FRect row = {left, list_top + row_height * (float)i, width, row_height};
        const menu_item *item = &open->items.items[open->matches.items[index]];
        row_draw(self, (widget){row, press_item, .index = index}, index == open->selected);
        draw_item(self, item, row);
        explained = SDL_PointInFRect(&self->pointer.at, &row) ? index : explained;
    }
    canvas_rect(self->canvas, (SDL_FRect){left, list_end + 5, width, 1}, 0, rule);
    canvas_paragraph(self->canvas, left, list_end + 24, small, help_line, lines,
                     help_of(open, explained));
}
