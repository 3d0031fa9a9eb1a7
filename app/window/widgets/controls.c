#include "window/widgets/controls.h"

#include "window/widgets/theme.h"

static const float button_text_size = 14, button_padding = 11;
static const float toolbar_height = 36, toolbar_inset = 4;
static const float min_thumb_height = 20;

enum { ROWS_PER_NOTCH = 2 };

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

void take_right(SDL_FRect *room, float width)
{
    room->w -= width + gap;
}

static float button_width(ui_context *ui, const button *measured)
{
    const text_style style = {.size = button_text_size, .bold = true};
    return canvas_text_width(ui_canvas(ui), style, measured->text) + 2 * button_padding;
}

void button_draw(ui_context *ui, const button *drawn, SDL_FRect area)
{
    canvas *drawing = ui_canvas(ui);
    widget target = drawn->widget;
    target.area = area;
    const bool is_hovered = ui_add(ui, target);
    canvas_rect(drawing, area, 8, drawn->is_on ? accent : is_hovered ? 0xffffff38 : 0xffffff14);
    canvas_text(drawing, area.x + area.w / 2, area.y + area.h / 2 + 5,
                (text_style){button_text_size, drawn->is_on ? ink : bright, true, ALIGN_CENTRE, 0},
                "%s", drawn->text);
}

float buttons_draw_from_right(ui_context *ui, const button *buttons, int count, SDL_FRect row,
                              float spacing)
{
    float right = row.x + row.w;
    for (int i = 0; i < count; i++) {
        const float width = button_width(ui, &buttons[i]);
        button_draw(ui, &buttons[i], (SDL_FRect){right - width, row.y, width, row.h});
        right -= width + spacing;
    }
    return right;
}

void toolbar_draw(ui_context *ui, const button *buttons, int count, SDL_FRect *room)
{
    int shown = 0;
    float width = toolbar_inset;
    while (shown < count && width + button_width(ui, &buttons[shown]) + toolbar_inset <= room->w)
        width += button_width(ui, &buttons[shown++]) + toolbar_inset;
    const SDL_FRect bar = {room->x + (room->w - width) / 2, room->y + room->h - toolbar_height,
                           width, toolbar_height};
    ui_add(ui, (widget){.area = bar});
    canvas_rect(ui_canvas(ui), bar, 12, backdrop);
    float x = bar.x + toolbar_inset;
    for (int i = 0; i < shown; i++) {
        const SDL_FRect area = {x, bar.y + toolbar_inset, button_width(ui, &buttons[i]),
                                toolbar_height - 2 * toolbar_inset};
        button_draw(ui, &buttons[i], area);
        x += area.w + toolbar_inset;
    }
    take_bottom(room, toolbar_height);
}

void icon_button_draw(ui_context *ui, widget target, icon shape)
{
    static const SDL_FPoint strokes[][4] = {
        [ICON_CLOSE] = {{-4, -4}, {4, 4}, {-4, 4}, {4, -4}},
        [ICON_UP] = {{-4.5f, 2.5f}, {0, -2.5f}, {0, -2.5f}, {4.5f, 2.5f}},
        [ICON_DOWN] = {{-4.5f, -2.5f}, {0, 2.5f}, {0, 2.5f}, {4.5f, -2.5f}}};
    const float x = target.area.x + target.area.w / 2, y = target.area.y + target.area.h / 2;
    const bool is_hovered = target.press && ui_add(ui, target);
    const uint32_t color = is_hovered ? bright : target.press ? dim : 0x454b59ff;
    if (is_hovered)
        canvas_rect(ui_canvas(ui), target.area, 6, rule);
    for (const SDL_FPoint *end = strokes[shape]; end < strokes[shape] + 4; end += 2)
        canvas_line(ui_canvas(ui), (SDL_FPoint){x + end[0].x, y + end[0].y},
                    (SDL_FPoint){x + end[1].x, y + end[1].y}, 1.75f, color);
}

void scroll_by(scroll_state *list, int rows)
{
    list->first = av_clip(list->first + rows, 0, list->count - list->shown);
}

void scroll_fit(scroll_state *list, int count, float height, float row, int selected)
{
    list->count = count;
    list->shown = FFMIN(FFMAX((int)(height / row), 1), count);
    if (selected != list->selected && list->shown > 0)
        list->first = av_clip(list->first, selected - list->shown + 1, selected);
    list->selected = selected;
    scroll_by(list, 0);
}

static void scroll_list(const widget_event *event)
{
    scroll_by(event->owner, -ROWS_PER_NOTCH * event->notches);
}

static void drag_thumb(const widget_event *event)
{
    scroll_state *list = event->owner;
    const float share = (event->mouse->at.y - event->target->area.y) / event->target->area.h;
    scroll_by(list, (int)lroundf(share * (float)list->count) - list->shown / 2 - list->first);
}

static void draw_scroll_bar(ui_context *ui, const panel_frame *frame)
{
    canvas *drawing = ui_canvas(ui);
    const scroll_state *list = frame->list;
    const SDL_FRect bar = {frame->area.x + frame->area.w - 12, frame->list_top, 12,
                           frame->row_height * (float)list->shown};
    const float thumb = fmaxf(bar.h * (float)list->shown / (float)list->count, min_thumb_height);
    const float share = (float)list->first / (float)(list->count - list->shown);
    const bool is_hovered = ui_add(ui, (widget){bar, frame->list, .drag = drag_thumb});
    canvas_rect(drawing, (SDL_FRect){bar.x + 4, bar.y, 4, bar.h}, 2, rule);
    canvas_rect(drawing, (SDL_FRect){bar.x + 4, bar.y + share * (bar.h - thumb), 4, thumb}, 2,
                is_hovered ? bright : dim);
}

void panel_frame_draw(ui_context *ui, const panel_frame *frame)
{
    const SDL_FRect area = frame->area;
    ui_add(ui, (widget){area, frame->list, .scroll = scroll_list, .captures_wheel = true});
    canvas_rect(ui_canvas(ui), area, 14, backdrop);
    canvas_text(ui_canvas(ui), area.x + padding, area.y + 29,
                (text_style){16, bright, true, ALIGN_LEFT, area.w - 2 * padding - 28}, "%s",
                frame->heading);
    widget close = frame->close;
    close.area = (SDL_FRect){area.x + area.w - 38, area.y + 10, row_height, row_height};
    icon_button_draw(ui, close, ICON_CLOSE);
    if (frame->list->shown < frame->list->count)
        draw_scroll_bar(ui, frame);
}

void list_row_draw(ui_context *ui, widget row, bool is_selected)
{
    row.area = (SDL_FRect){row.area.x - 8, row.area.y, row.area.w + 12, row.area.h};
    if (ui_add(ui, row) || is_selected)
        canvas_rect(ui_canvas(ui), row.area, 6, is_selected ? with_alpha(accent, 0x30) : card);
}
