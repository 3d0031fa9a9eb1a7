#include "window/widgets/menu.h"

#include "window/widgets/theme.h"

#include <libavutil/avstring.h>

static const float field_height = 28, folder_height = 22;

enum { NOT_MATCHED_YET = -1 };

void menu_close(menu *self)
{
    free(self->items.items);
    free(self->matches.items);
    *self = (menu){.ui = self->ui, .field.ui = self->ui};
}

void menu_open(menu *self, const menu_kind *kind, void *owner, const char *heading)
{
    menu_close(self);
    self->kind = kind;
    self->owner = owner;
    self->help = kind->help;
    self->matched_edits = NOT_MATCHED_YET;
    av_strlcpy(self->heading, heading, sizeof self->heading);
}

void menu_add(menu *self, const char *name, const char *note, const char *help)
{
    menu_item item = {.help = help};
    av_strlcpy(item.name, name, sizeof item.name);
    av_strlcpy(item.note, note, sizeof item.note);
    lf_error error;
    if (!lf_list_reserve(&self->matches, self->items.count + 1, &error) ||
        !lf_list_push(&self->items, item, &error))
        ui_show_message(self->ui, "%s", error.message);
}

bool menu_is_open(const menu *self)
{
    return self->kind != NULL;
}

text_field *menu_field(menu *self)
{
    return self->kind && self->kind->placeholder ? &self->field : NULL;
}

static bool is_current(const menu *self, const menu_item *item)
{
    const char *current = self->kind->current ? self->kind->current(self->owner) : NULL;
    return current && strcmp(current, item->name) == 0;
}

static void find_matches(menu *self)
{
    if (self->matched_edits == self->field.edits)
        return;
    self->matched_edits = self->field.edits;
    self->matches.count = self->selected = self->list.first = 0;
    for (int is_infix = 0; is_infix < 2; is_infix++) {
        for (int i = 0; i < self->items.count; i++) {
            const menu_item *item = &self->items.items[i];
            const char *found = av_stristr(item->name, self->field.text);
            if (!found || (found > item->name) != is_infix)
                continue;
            self->selected = is_current(self, item) ? self->matches.count : self->selected;
            self->matches.items[self->matches.count++] = i;
        }
    }
}

static const menu_item *match_at(const menu *self, int index)
{
    return index < self->matches.count ? &self->items.items[self->matches.items[index]] : NULL;
}

static void choose_selected(menu *self)
{
    const menu_item *item = match_at(self, self->selected);
    // The value is copied, because `choose` may open another menu and so free the items.
    char value[PATH_MAX];
    av_strlcpy(value, item ? item->name : self->field.text, sizeof value);
    if (value[0] && self->kind->choose(self->owner, value))
        menu_close(self);
}

bool menu_handle(menu *self, const SDL_Event *event)
{
    find_matches(self);
    const SDL_Keycode code = event->type == SDL_KEYDOWN ? event->key.keysym.sym : SDLK_UNKNOWN;
    const int rows = (code == SDLK_DOWN) - (code == SDLK_UP) +
                     FFMAX(self->list.shown, 1) * ((code == SDLK_PAGEDOWN) - (code == SDLK_PAGEUP));
    if (rows != 0) {
        self->selected = av_clip(self->selected + rows, 0, FFMAX(self->matches.count - 1, 0));
    } else if (code == SDLK_RETURN) {
        if (!event->key.repeat)
            choose_selected(self);
    } else if (self->kind->placeholder) {
        text_field_handle(&self->field, event);
    } else {
        return false;
    }
    return true;
}

// The second click of a double click would choose from the list that the first one has opened.
static void press_item(const widget_event *event)
{
    menu *self = event->owner;
    if (event->mouse->clicks > 1 || !menu_is_open(self))
        return;
    self->selected = event->target->index;
    choose_selected(self);
}

static void press_close(const widget_event *event)
{
    menu_close(event->owner);
}

static void draw_item(menu *self, const menu_item *item, SDL_FRect row)
{
    canvas *drawing = ui_canvas(self->ui);
    const bool in_use = is_current(self, item);
    const text_style note = {13, dim, false, ALIGN_RIGHT, row.w * 0.65f};
    const float room = row.w - canvas_text_width(drawing, note, item->note) - gap;
    canvas_text(drawing, row.x, row.y + 18,
                (text_style){14, in_use ? accent : bright, in_use, ALIGN_LEFT, room}, "%s",
                item->name);
    canvas_text(drawing, row.x + row.w - 2, row.y + 18, note, "%s", item->note);
}

// A long path loses its first folders, because its end tells the user more.
static void draw_folder(menu *self, float left, float top, float width)
{
    canvas *drawing = ui_canvas(self->ui);
    const text_style style = {.size = 12, .color = dim};
    const char *whole = self->folder, *shown = whole;
    while (canvas_text_width(drawing, style, shown) > width - 12 && strchr(shown + 1, '/'))
        shown = strchr(shown + 1, '/');
    canvas_text(drawing, left, top + 10, (text_style){12, dim, false, ALIGN_LEFT, width}, "%s%s",
                shown > whole ? "…" : "", shown);
}

static const char *help_of(const menu *self, int index)
{
    const menu_item *item = match_at(self, index);
    return item && item->help ? item->help : self->help;
}

void menu_draw(menu *self, SDL_FRect room)
{
    canvas *drawing = ui_canvas(self->ui);
    find_matches(self);
    const float x = room.x + room.w - panel_width, left = x + padding,
                width = panel_width - 2 * padding;
    const float field_top = room.y + heading_height + (self->folder[0] ? folder_height : 0),
                list_top = field_top + (self->kind->placeholder ? field_height + 6 : 0);
    const text_style small = {12, dim, false, ALIGN_LEFT, width};
    // The footer has room for the longest help, so that the rows do not move under the pointer.
    int lines = canvas_count_lines(drawing, small, help_of(self, self->selected));
    for (int i = 0; i < self->items.count && self->items.items[i].help; i++)
        lines = FFMAX(lines, canvas_count_lines(drawing, small, self->items.items[i].help));
    const float footer = 22 + help_line_height * (float)lines;
    scroll_fit(&self->list, self->matches.count, room.y + room.h - list_top - footer, row_height,
               self->selected);
    const float list_end = list_top + row_height * (float)self->list.shown;
    panel_frame_draw(self->ui, &(panel_frame){{x, room.y, panel_width, list_end + footer - room.y},
                                              self->heading,
                                              {.owner = self, .press = press_close},
                                              &self->list,
                                              list_top,
                                              row_height});
    draw_folder(self, left, room.y + heading_height, width);
    if (self->kind->placeholder)
        text_field_draw(&self->field, (SDL_FRect){left - 4, field_top, width + 8, field_height},
                        self->kind->placeholder);
    int explained = self->selected;
    for (int i = 0; i < self->list.shown; i++) {
        const int index = self->list.first + i;
        const SDL_FRect row = {left, list_top + row_height * (float)i, width, row_height};
        const menu_item *item = &self->items.items[self->matches.items[index]];
        list_row_draw(self->ui, (widget){row, self, press_item, .index = index},
                      index == self->selected);
        draw_item(self, item, row);
        explained = SDL_PointInFRect(&ui_pointer(self->ui)->at, &row) ? index : explained;
    }
    canvas_rect(drawing, (SDL_FRect){left, list_end + 5, width, 1}, 0, rule);
    canvas_paragraph(drawing, left, list_end + 24, small, help_line_height, lines,
                     help_of(self, explained));
}
