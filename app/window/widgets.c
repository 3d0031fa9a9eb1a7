#include "window/state.h"

#include "window/theme.h"

static const float button_text = 14, button_padding = 11, least_thumb = 20;
enum { ROWS_A_NOTCH = 2 };

static bool is_under_pointer(const window *self, const widget *item)
{
    return self->pointer.is_inside && SDL_PointInFRect(&self->pointer.at, &item->area);
}

bool widget_add(window *self, widget added)
{
    lf_error only_this_drawing_lacks_it;
    return lf_list_push(&self->widgets, added, &only_this_drawing_lacks_it) &&
           !self->pointer.is_down && is_under_pointer(self, &added);
}

const widget *widget_under_pointer(const window *self, bool for_wheel)
{
    for (int i = self->widgets.count - 1; i >= 0; i--) {
        const widget *item = &self->widgets.items[i];
        if (is_under_pointer(self, item) && (!for_wheel || item->turn))
            return item;
    }
    return NULL;
}

void send_command(window *self, const widget *source)
{
    SEND(self, source->command);
}

float button_width(window *self, const char *text)
{
    return canvas_text_width(self->canvas, (text_style){.size = button_text, .bold = true}, text) +
           2 * button_padding;
}

void button_draw(window *self, widget button, const char *text, bool is_on)
{
    const SDL_FRect area = button.area;
    const bool is_hovered = widget_add(self, button);
    canvas_rect(self->canvas, area, 8, is_on ? accent : is_hovered ? 0xffffff38 : 0xffffff14);
    canvas_text(self->canvas, area.x + area.w / 2, area.y + area.h / 2 + 5,
                (text_style){button_text, is_on ? ink : bright, true, ALIGN_CENTRE, 0}, "%s", text);
}

void icon_draw(window *self, widget button, icon shape)
{
    static const SDL_FPoint strokes[][4] = {
        [ICON_CLOSE] = {{-4, -4}, {4, 4}, {-4, 4}, {4, -4}},
        [ICON_UP] = {{-4.5f, 2.5f}, {0, -2.5f}, {0, -2.5f}, {4.5f, 2.5f}},
        [ICON_DOWN] = {{-4.5f, -2.5f}, {0, 2.5f}, {0, 2.5f}, {4.5f, -2.5f}}};
    const float x = button.area.x + button.area.w / 2, y = button.area.y + button.area.h / 2;
    const bool is_hovered = button.press && widget_add(self, button);
    if (is_hovered)
        canvas_rect(self->canvas, button.area, 6, rule);
    for (const SDL_FPoint *end = strokes[shape]; end < strokes[shape] + 4; end += 2)
        canvas_line(self->canvas, (SDL_FPoint){x + end[0].x, y + end[0].y},
                    (SDL_FPoint){x + end[1].x, y + end[1].y}, 1.75f,
                    is_hovered     ? bright
                    : button.press ? dim
                                   : 0x454b59ff);
}

void scroll_by(scrolling *list, int rows)
{
    list->first = av_clip(list->first + rows, 0, list->count - list->shown);
}

void scroll_fit(scrolling *list, int count, float height, float row, int selected)
{
    list->count = count;
    list->shown = FFMIN(FFMAX((int)(height / row), 1), count);
    if (selected != list->selected && list->shown > 0)
        list->first = av_clip(list->first, selected - list->shown + 1, selected);
    list->selected = selected;
    scroll_by(list, 0);
}

static void turn_list(window *self, const widget *source, int notches)
{
    (void)self;
    scroll_by(source->subject, -ROWS_A_NOTCH * notches);
}

static void drag_thumb(window *self, const widget *source)
{
    scrolling *list = source->subject;
    const float share = (self->pointer.at.y - source->area.y) / source->area.h;
    scroll_by(list, (int)lroundf(share * (float)list->count) - list->shown / 2 - list->first);
}

static void draw_scroll_bar(window *self, const sheet *plate)
{
    const scrolling *list = plate->list;
    const SDL_FRect bar = {plate->area.x + plate->area.w - 12, plate->list_top, 12,
                           plate->row * (float)list->shown};
    const float thumb = fmaxf(bar.h * (float)list->shown / (float)list->count, least_thumb);
    const float share = (float)list->first / (float)(list->count - list->shown);
    const bool is_hovered =
        widget_add(self, (widget){bar, .drag = drag_thumb, .subject = plate->list});
    canvas_rect(self->canvas, (SDL_FRect){bar.x + 4, bar.y, 4, bar.h}, 2, rule);
    canvas_rect(self->canvas, (SDL_FRect){bar.x + 4, bar.y + share * (bar.h - thumb), 4, thumb}, 2,
                is_hovered ? bright : dim);
}

void sheet_draw(window *self, sheet plate)
{
    const SDL_FRect area = plate.area;
    widget_add(self, (widget){area, .turn = turn_list, .subject = plate.list});
    canvas_rect(self->canvas, area, 14, backdrop);
    canvas_text(self->canvas, area.x + padding, area.y + 29,
                (text_style){16, bright, true, ALIGN_LEFT, area.w - 2 * padding - 28}, "%s",
                plate.heading);
    plate.close.area = (SDL_FRect){area.x + area.w - 38, area.y + 10, row_height, row_height};
    icon_draw(self, plate.close, ICON_CLOSE);
    if (plate.list->shown < plate.list->count)
        draw_scroll_bar(self, &plate);
}

void row_draw(window *self, widget row, bool is_selected)
{
    row.area = (SDL_FRect){row.area.x - 8, row.area.y, row.area.w + 12, row.area.h};
    if (widget_add(self, row) || is_selected)
        canvas_rect(self->canvas, row.area, 6, is_selected ? with_alpha(accent, 0x30) : card);
}

void take_top(SDL_FRect *room, float height)
{
    room->y += height + gap;
    room->h -= height + gap;
}

void take_bottom(SDL_FRect *room, float height)
{
    room->h -= height + gap;
}

void take_left(SDL_FRect *room, float width)
{
    room->x += width + gap;
    room->w -= width + gap;
}
