// The mouse: it selects a template, moves the split's line, or seeks.
#include "window/state.h"

#include "window/seek_bar.h"

static const float line_reach = 12; // in the canvas's units

static SDL_FPoint in_units(const window *self, SDL_FPoint pixel)
{
    const SDL_FRect place = canvas_from_pixels(self->canvas, (SDL_FRect){pixel.x, pixel.y, 0, 0});
    return (SDL_FPoint){place.x, place.y};
}

static drag_kind kind_at(const window *self, SDL_FPoint pixel)
{
    const SDL_Rect area = self->picture.area;
    const widget_areas *widgets = &self->areas;
    const view_switches *shows = &self->view->shows;
    const SDL_FPoint point = in_units(self, pixel),
                     from_line = {pixel.x - (float)(area.x + shows->split_share * area.w), 0};
    if (SDL_PointInFRect(&point, &widgets->panel) || SDL_PointInFRect(&point, &widgets->help) ||
        self->view->is_export)
        return DRAG_NONE;
    if (SDL_PointInFRect(&point, &widgets->seek_bar))
        return DRAG_SEEK;
    if (shows->split && fabsf(in_units(self, from_line).x) <= line_reach)
        return DRAG_SPLIT;
    return SDL_PointInFRect(&point, &widgets->timings) ? DRAG_NONE
           : SDL_GetModState() & KMOD_SHIFT            ? DRAG_ADD_TEMPLATE
                                                       : DRAG_TEMPLATE;
}

static void move_to(window *self, SDL_FPoint pixel)
{
    const SDL_Rect area = self->picture.area;
    char number[32];
    self->drag.to = pixel;
    if (self->drag.kind == DRAG_SPLIT) {
        snprintf(number, sizeof number, "%f", av_clipd((pixel.x - (double)area.x) / area.w, 0, 1));
        SEND(self, "split", number);
    } else if (self->drag.kind == DRAG_SEEK) {
        snprintf(number, sizeof number, "%f",
                 seek_bar_time_at(&self->view->input.sightings, self->areas.seek_bar,
                                  in_units(self, pixel).x));
        SEND(self, "seek", number);
    }
}

static void select_area(window *self, lf_rect area)
{
    char text[64];
    snprintf(text, sizeof text, "%d,%d,%d,%d", area.x, area.y, FFMAX(area.w, 1), FFMAX(area.h, 1));
    if (area.w >= 2 || area.h >= 2)
        SEND(self, "select", text, self->drag.kind == DRAG_ADD_TEMPLATE ? "add" : NULL);
}

void handle_pointer_event(window *self, const SDL_Event *event)
{
    if (event->type == SDL_MOUSEMOTION)
        move_to(self, display_pixel_at(&self->display, event->motion.x, event->motion.y));
    if ((event->type != SDL_MOUSEBUTTONDOWN && event->type != SDL_MOUSEBUTTONUP) ||
        event->button.button != SDL_BUTTON_LEFT || self->picture.area.w == 0)
        return;
    const SDL_FPoint pixel = display_pixel_at(&self->display, event->button.x, event->button.y);
    if (event->type == SDL_MOUSEBUTTONDOWN) {
        self->drag = (drag){kind_at(self, pixel), pixel, pixel};
        move_to(self, pixel);
        return;
    }
    if (self->drag.kind >= DRAG_TEMPLATE)
        select_area(self, picture_from_window(&self->picture, self->drag.from, pixel));
    self->drag.kind = DRAG_NONE;
}
