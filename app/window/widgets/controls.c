#include "window/widgets/controls.h"

#include "window/widgets/theme.h"

static const float button_text_size = 14, button_padding = 11, icon_room = 22,
                   icon_button_width = 32;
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
    return !measured->text ? icon_button_width
                           : canvas_text_width(ui_canvas(ui), style, measured->text) +
                                 2 * button_padding + (measured->icon ? icon_room - 2 : 0);
}

void button_draw(ui_context *ui, const button *drawn, SDL_FRect area)
{
    canvas *drawing = ui_canvas(ui);
    widget target = drawn->widget;
    target.area = area;
    const bool is_enabled = target.press != NULL, is_hovered = ui_add(ui, target) && is_enabled,
               is_filled = is_enabled && (drawn->is_on || drawn->is_main);
    const uint32_t color = is_filled ? ink : is_enabled ? bright : disabled;
    const float middle = area.x + area.w / 2, y = area.y + area.h / 2;
    canvas_rect(drawing, area, 8,
                is_filled    ? (drawn->is_on ? accent : go_green)
                : is_hovered ? 0xffffff38
                             : 0xffffff14);
    icon_draw(drawing, drawn->icon,
              (SDL_FPoint){drawn->text ? area.x + button_padding + 6 : middle, y}, color);
    if (drawn->text)
        canvas_text(drawing, middle + (drawn->icon ? icon_room / 2 - 1 : 0), y + 5,
                    (text_style){button_text_size, color, true, ALIGN_CENTRE, 0}, "%s",
                    drawn->text);
}

float buttons_draw_from_left(ui_context *ui, const button *buttons, int count, SDL_FRect row,
                             float spacing)
{
    for (int i = 0; i < count; i++) {
        row.w = button_width(ui, &buttons[i]);
        button_draw(ui, &buttons[i], row);
        row.x += row.w + spacing;
    }
    return row.x;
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

static float toolbar_width(ui_context *ui, const button *buttons, int count)
{
    float width = toolbar_inset;
    for (int i = 0; i < count; i++)
        width += button_width(ui, &buttons[i]) + toolbar_inset;
    return width;
}

void toolbar_draw(ui_context *ui, button *buttons, int count, SDL_FRect *room)
{
    for (int i = count - 1; i >= 0 && toolbar_width(ui, buttons, count) > room->w; i--)
        buttons[i].text = NULL;
    while (count > 0 && toolbar_width(ui, buttons, count) > room->w)
        count--;
    const float width = toolbar_width(ui, buttons, count);
    const SDL_FRect bar = {room->x + (room->w - width) / 2, room->y + room->h - toolbar_height,
                           width, toolbar_height};
    ui_add(ui, (widget){.area = bar});
    canvas_rect(ui_canvas(ui), bar, 12, backdrop);
    buttons_draw_from_left(ui, buttons, count,
                           (SDL_FRect){bar.x + toolbar_inset, bar.y + toolbar_inset, 0,
                                       toolbar_height - 2 * toolbar_inset},
                           toolbar_inset);
    take_bottom(room, toolbar_height);
}

void icon_button_draw(ui_context *ui, widget target, icon shape)
{
    const float x = target.area.x + target.area.w / 2, y = target.area.y + target.area.h / 2;
    const bool is_hovered = target.press && ui_add(ui, target);
    const uint32_t color = is_hovered ? bright : target.press ? dim : disabled;
    if (is_hovered)
        canvas_rect(ui_canvas(ui), target.area, 6, rule);
    icon_draw(ui_canvas(ui), shape, (SDL_FPoint){x, y}, color);
}

void progress_bar_draw(canvas *drawing, SDL_FRect area, double share)
{
    canvas_rect(drawing, area, area.h / 2, rule);
    area.w = fmaxf(area.w * (float)share, area.h);
    canvas_rect(drawing, area, area.h / 2, accent);
}

time_text write_time(double seconds)
{
    time_text result;
    const int whole = (int)av_clipd(seconds, 0, 1e9);
    if (whole >= 3600)
        snprintf(result.text, sizeof result.text, "%d:%02d:%02d", whole / 3600, whole / 60 % 60,
                 whole % 60);
    else
        snprintf(result.text, sizeof result.text, "%d:%02d", whole / 60, whole % 60);
    return result;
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
