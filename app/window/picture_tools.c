#include "window/picture_tools.h"

#include "core/clock.h"
#include "window/state.h"
#include "window/theme.h"

// A click that only brings the window forward shows nothing.
static const float least_move = 3;
static const double least_hold_ms = 300;

// A camera's noise is averaged over this many pixels around the pointer.
enum { PICKING_RADIUS = 2 };

bool is_selecting(const window *self)
{
    const selection *state = &self->selection;
    return state->is_awaited ||
           (state->is_dragged &&
            (state->has_moved || lf_now_ms() > self->pointer.pressed_ms + least_hold_ms));
}

bool shows_unfiltered(const window *self)
{
    return is_selecting(self) || self->panel.mode == PANEL_PICKING;
}

void toggle_selecting(window *self)
{
    self->selection =
        (selection){.is_awaited = !self->selection.is_awaited && !self->view->is_export};
    self->panel.mode = PANEL_BROWSING;
    menu_close(self);
}

bool cancel_picture_tool(window *self)
{
    const bool was_at_work = shows_unfiltered(self) || self->selection.is_dragged;
    self->selection = (selection){0};
    if (was_at_work)
        self->panel.mode = PANEL_BROWSING;
    return was_at_work;
}

// Of the source, between two points on the canvas.
static lf_rect source_between(const window *self, SDL_FPoint from, SDL_FPoint to)
{
    return picture_source_between(&self->picture, &self->view->picture.chain,
                                  canvas_to_pixels(self->canvas, from),
                                  canvas_to_pixels(self->canvas, to));
}

// False if the pointer is not on a picture.
static bool color_under_pointer(const window *self, uint32_t *color)
{
    const AVFrame *source = self->view->picture.source;
    const SDL_FPoint at = self->pointer.at;
    const SDL_FRect shown = canvas_from_pixels(self->canvas, picture_area(&self->picture));
    if (!source || !SDL_PointInFRect(&at, &shown))
        return false;
    const lf_rect spot = source_between(self, at, at);
    *color =
        picture_mean_color(source, lf_rect_grow((lf_rect){spot.x, spot.y, 1, 1}, PICKING_RADIUS));
    return true;
}

static void press_picture(window *self, const widget *source)
{
    (void)source;
    uint32_t color = 0;
    if (self->menu.kind) {
        menu_close(self);
    } else if (self->panel.mode != PANEL_PICKING) {
        self->selection.is_dragged = true;
        self->selection.has_moved = false;
        self->selection.adds = SDL_GetModState() & KMOD_SHIFT;
    } else if (color_under_pointer(self, &color) && panel_set_number(self, color)) {
        self->panel.mode = PANEL_BROWSING;
    }
}

static void drag_picture(window *self, const widget *source)
{
    (void)source;
    const SDL_FPoint from = self->pointer.pressed_at, to = self->pointer.at;
    self->selection.has_moved |= hypotf(to.x - from.x, to.y - from.y) >= least_move;
}

static void release_picture(window *self, const widget *source)
{
    (void)source;
    const selection done = self->selection;
    self->selection.is_dragged = false;
    lf_rect area = source_between(self, self->pointer.pressed_at, self->pointer.at);
    if (!done.is_dragged || !done.has_moved || (area.w < 2 && area.h < 2))
        return;
    area.w = FFMAX(area.w, 1);
    area.h = FFMAX(area.h, 1);
    char text[64];
    snprintf(text, sizeof text, "%d,%d,%d,%d", area.x, area.y, area.w, area.h);
    self->selection.is_awaited = false;
    if (self->boxes.is_open)
        box_editor_add(self, area);
    else
        SEND(self, "select", text, done.adds ? "add" : NULL);
}

static void draw_rectangle(canvas *drawing, SDL_FPoint from, SDL_FPoint to)
{
    const SDL_FRect area = {fminf(from.x, to.x), fminf(from.y, to.y), fabsf(to.x - from.x),
                            fabsf(to.y - from.y)};
    canvas_rect(drawing, area, 0, with_alpha(accent, 0x30));
    canvas_outline(drawing, area, 2, accent);
}

void picture_tools_draw(window *self, SDL_FPoint size)
{
    if (self->view->is_export)
        return;
    const SDL_FPoint at = self->pointer.at;
    widget_add(
        self,
        (widget){{0, 0, size.x, size.y}, press_picture, drag_picture, .release = release_picture});
    if (self->selection.is_dragged && self->selection.has_moved)
        draw_rectangle(self->canvas, self->pointer.pressed_at, at);
}

bool points_at_picture(const window *self)
{
    const widget *under = widget_under_pointer(self, false);
    return under && under->press == press_picture;
}

void picture_tools_draw_sample(window *self)
{
    const SDL_FPoint at = self->pointer.at;
    uint32_t color = 0;
    if (self->panel.mode == PANEL_PICKING && points_at_picture(self) &&
        color_under_pointer(self, &color)) {
        canvas_rect(self->canvas, (SDL_FRect){at.x + 12, at.y - 44, 36, 36}, 18, ink);
        canvas_rect(self->canvas, (SDL_FRect){at.x + 13, at.y - 43, 34, 34}, 17, bright);
        canvas_rect(self->canvas, (SDL_FRect){at.x + 16, at.y - 40, 28, 28}, 14, color << 8 | 0xff);
    }
}
