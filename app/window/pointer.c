// The mouse: it selects a template, moves the split's line, or seeks.
#include "window/player.h"

static const float line_reach = 12; // in the canvas's units

static SDL_FPoint in_units(const player *self, SDL_FPoint pixel)
{
    const SDL_FRect place = canvas_from_pixels(self->canvas, (SDL_FRect){pixel.x, pixel.y, 0, 0});
    return (SDL_FPoint){place.x, place.y};
}

static drag_kind kind_at(const player *self, SDL_FPoint pixel)
{
    const SDL_Rect area = self->picture.area;
    const SDL_FPoint from_line = {pixel.x - (float)area.x - self->split * (float)area.w, 0};
    if (!self->hides_overlay && timeline_is_at(&self->timeline, in_units(self, pixel)))
        return DRAG_SEEK;
    if (self->splits && fabsf(in_units(self, from_line).x) <= line_reach)
        return DRAG_SPLIT;
    return SDL_GetModState() & KMOD_SHIFT ? DRAG_ADD_TEMPLATE : DRAG_TEMPLATE;
}

static void move_to(player *self, SDL_FPoint pixel)
{
    const SDL_Rect area = self->picture.area;
    self->drag.to = pixel;
    if (self->drag.kind == DRAG_SPLIT)
        self->split = av_clipf((pixel.x - (float)area.x) / (float)area.w, 0, 1);
    if (self->drag.kind == DRAG_SEEK)
        self->wanted_time = timeline_time_at(&self->timeline, in_units(self, pixel).x);
}

void pointer_handle(player *self, const SDL_Event *event)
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
        player_cut_template(self, picture_from_window(&self->picture, self->drag.from, pixel),
                            self->drag.kind == DRAG_TEMPLATE);
    self->drag.kind = DRAG_NONE;
}
