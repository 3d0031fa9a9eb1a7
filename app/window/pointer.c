// Passes the mouse's events to the widgets.
#include "window/state.h"

#include "core/clock.h"

static SDL_FRect area_of(const widget *item)
{
    return item ? item->area : (SDL_FRect){0};
}

static void move_to(window *self, int x, int y)
{
    pointer *mouse = &self->pointer;
    const SDL_FRect before = area_of(widget_under_pointer(self, false));
    const SDL_FPoint pixel = display_pixel_at(&self->display, x, y);
    const SDL_FRect place = canvas_from_pixels(self->canvas, (SDL_FRect){pixel.x, pixel.y, 0, 0});
    mouse->at = (SDL_FPoint){place.x, place.y};
    mouse->is_inside = true;
    mouse->has_turned = false;
    const SDL_FRect after = area_of(widget_under_pointer(self, false));
    self->undrawn |=
        mouse->is_down || self->panel.mode == PANEL_PICKING || !SDL_FRectEquals(&before, &after);
    if (mouse->is_down && mouse->held.drag)
        mouse->held.drag(self, &mouse->held);
}

static void press(window *self, int clicks)
{
    pointer *mouse = &self->pointer;
    const widget *hit = widget_under_pointer(self, false);
    mouse->held = hit ? *hit : (widget){0};
    mouse->is_down = self->has_been_used = true;
    mouse->pressed_at = mouse->at;
    mouse->pressed_ms = lf_now_ms();
    mouse->clicks = clicks;
    if (self->panel.mode == PANEL_TYPING && mouse->held.subject != &self->panel.field) {
        panel_set_typed(self);
        self->panel.mode = PANEL_BROWSING;
    }
    if (mouse->held.press)
        mouse->held.press(self, &mouse->held);
    if (mouse->held.drag)
        mouse->held.drag(self, &mouse->held);
}

static void release(window *self)
{
    pointer *mouse = &self->pointer;
    if (mouse->is_down && mouse->held.release)
        mouse->held.release(self, &mouse->held);
    mouse->is_down = false;
}

// A list that scrolls goes on doing so when that brings a slider under the pointer.
static void turn(window *self, int notches)
{
    pointer *mouse = &self->pointer;
    const widget *hit = widget_under_pointer(self, true);
    if (!hit || notches == 0)
        return;
    if (!mouse->has_turned || mouse->turned.subject != &self->panel.list ||
        !self->view->shows.panel || self->menu.kind)
        mouse->turned = *hit;
    mouse->has_turned = true;
    mouse->turned.turn(self, &mouse->turned, notches);
}

static void handle_button(window *self, const SDL_MouseButtonEvent *event)
{
    const bool is_down = event->state == SDL_PRESSED;
    text_field *field = window_field(self);
    if (!self->pointer.is_down)
        move_to(self, event->x, event->y);
    if (event->button == SDL_BUTTON_LEFT && is_down)
        press(self, event->clicks);
    else if (event->button == SDL_BUTTON_LEFT)
        release(self);
    else if (is_down && field && event->button <= SDL_BUTTON_RIGHT)
        field_paste(self, field, event->button == SDL_BUTTON_MIDDLE);
    else if (is_down && event->button == SDL_BUTTON_RIGHT)
        SEND(self, "overlay");
}

void handle_pointer_event(window *self, const SDL_Event *event)
{
    if (event->type == SDL_MOUSEMOTION)
        move_to(self, event->motion.x, event->motion.y);
    else if (event->type == SDL_MOUSEBUTTONDOWN || event->type == SDL_MOUSEBUTTONUP)
        handle_button(self, &event->button);
    else if (event->type == SDL_MOUSEWHEEL)
        turn(self, event->wheel.y);
    else if (event->type == SDL_WINDOWEVENT && event->window.event == SDL_WINDOWEVENT_LEAVE)
        self->pointer.is_inside = false;
}
