#include "window/widgets/ui.h"

#include "core/clock.h"

static const float min_drag_distance = 3;

struct ui_context {
    canvas *canvas;
    LF_LIST(widget) widgets; // as last drawn, from the bottom up
    pointer mouse;
    widget held;             // a copy, since the list is made anew during a drag
    const void *wheel_owner; // of the widget that has captured the wheel, or null
    const char *hint;
    ui_message message;
};

ui_context *ui_create(lf_error *error)
{
    ui_context *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->message.since_ms = -INFINITY;
    self->canvas = canvas_create(error);
    if (!self->canvas)
        ui_destroy(&self);
    return self;
}

void ui_destroy(ui_context **ui)
{
    ui_context *self = *ui;
    if (!self)
        return;
    canvas_destroy(&self->canvas);
    free(self->widgets.items);
    free(self);
    *ui = NULL;
}

canvas *ui_canvas(const ui_context *self)
{
    return self->canvas;
}

const pointer *ui_pointer(const ui_context *self)
{
    return &self->mouse;
}

SDL_FPoint ui_begin(ui_context *self, const display *screen, float scale)
{
    const widget *hovered = self->mouse.is_down ? NULL : ui_widget_under_pointer(self);
    self->hint = hovered ? hovered->hint : NULL;
    self->widgets.count = 0;
    return canvas_begin(self->canvas, screen, scale);
}

void ui_end(ui_context *self)
{
    canvas_end(self->canvas);
}

static bool is_under_pointer(const ui_context *self, const widget *item)
{
    return self->mouse.is_inside && SDL_PointInFRect(&self->mouse.at, &item->area);
}

bool ui_add(ui_context *self, widget added)
{
    // Without memory the widget takes no clicks until the next drawing, which needs no message.
    lf_error ignored;
    return lf_list_push(&self->widgets, added, &ignored) && !self->mouse.is_down &&
           is_under_pointer(self, &added);
}

const widget *ui_widget_under_pointer(const ui_context *self)
{
    for (int i = self->widgets.count - 1; i >= 0; i--)
        if (is_under_pointer(self, &self->widgets.items[i]))
            return &self->widgets.items[i];
    return NULL;
}

const widget *ui_held_widget(const ui_context *self)
{
    return self->mouse.is_down ? &self->held : NULL;
}

const char *ui_hint(const ui_context *self)
{
    return self->hint;
}

static void call_held(const ui_context *self, widget_action *action)
{
    if (self->mouse.is_down && action)
        action(&(widget_event){self->held.owner, &self->held, &self->mouse, 0});
}

static SDL_FRect area_under_pointer(const ui_context *self)
{
    const widget *item = ui_widget_under_pointer(self);
    return item ? item->area : (SDL_FRect){0};
}

bool ui_move_pointer(ui_context *self, SDL_FPoint pixel)
{
    const SDL_FRect before = area_under_pointer(self),
                    place = canvas_from_pixels(self->canvas, (SDL_FRect){pixel.x, pixel.y, 0, 0});
    self->mouse.at = (SDL_FPoint){place.x, place.y};
    self->mouse.is_inside = true;
    self->mouse.has_scrolled = false;
    self->wheel_owner = NULL;
    const SDL_FRect after = area_under_pointer(self);
    call_held(self, self->held.drag);
    return self->mouse.is_down || !SDL_FRectEquals(&before, &after);
}

void ui_leave(ui_context *self)
{
    self->mouse.is_inside = false;
}

void ui_press(ui_context *self, int clicks)
{
    const widget *target = ui_widget_under_pointer(self);
    self->held = target ? *target : (widget){0};
    self->mouse.is_down = true;
    self->mouse.pressed_at = self->mouse.at;
    self->mouse.pressed_ms = lf_now_ms();
    self->mouse.clicks = clicks;
    call_held(self, self->held.press);
    call_held(self, self->held.drag);
}

void ui_release(ui_context *self)
{
    call_held(self, self->held.release);
    self->mouse.is_down = false;
}

// A list that has captured the wheel goes on scrolling when that brings a slider under the pointer.
static const widget *find_wheel_target(const ui_context *self)
{
    const widget *topmost = NULL;
    for (int i = 0; i < self->widgets.count; i++) {
        const widget *item = &self->widgets.items[i];
        if (!item->scroll || !is_under_pointer(self, item))
            continue;
        if (item->captures_wheel && item->owner == self->wheel_owner)
            return item;
        topmost = item;
    }
    return topmost;
}

void ui_scroll(ui_context *self, int notches)
{
    const widget *target = find_wheel_target(self);
    if (!target || notches == 0)
        return;
    self->mouse.has_scrolled = true;
    self->wheel_owner = target->captures_wheel ? target->owner : NULL;
    target->scroll(&(widget_event){target->owner, target, &self->mouse, notches});
}

bool pointer_has_dragged(const pointer *mouse)
{
    return hypotf(mouse->at.x - mouse->pressed_at.x, mouse->at.y - mouse->pressed_at.y) >=
           min_drag_distance;
}

void ui_show_message(ui_context *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->message.text, sizeof self->message.text, format, arguments);
    va_end(arguments);
    self->message.since_ms = lf_now_ms();
}

const ui_message *ui_last_message(const ui_context *self)
{
    return &self->message;
}
