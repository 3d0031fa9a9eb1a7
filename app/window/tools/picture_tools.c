#include "window/tools/picture_tools.h"

#include "core/clock.h"
#include "window/widgets/theme.h"

// A shorter click may only be meant to focus the window, and must not reveal the unfiltered
// picture.
static const double min_hold_ms = 300;

// A picked colour is averaged over this many pixels around the pointer, against a camera's noise.
enum { PICKING_RADIUS = 2 };

bool picture_tools_is_selecting(const picture_tools *self)
{
    const selection *state = &self->selection;
    return state->is_armed ||
           (state->is_pressed &&
            (state->has_moved || lf_now_ms() > ui_pointer(self->ui)->pressed_ms + min_hold_ms));
}

bool picture_tools_drag_hides(const picture_tools *self)
{
    return self->selection.is_armed ? self->selection.hides
                                    : client_view(self->client)->review.outcome != NULL;
}

bool picture_tools_show_unfiltered(const picture_tools *self)
{
    return picture_tools_is_selecting(self) || chain_editor_is_picking(self->editor);
}

void picture_tools_toggle_selecting(picture_tools *self, bool hides)
{
    const studio_view *view = client_view(self->client);
    const bool was_armed = self->selection.is_armed && self->selection.hides == hides;
    self->selection = (selection){.is_armed = !was_armed && !view->is_export, .hides = hides};
    if (self->selection.is_armed && hides && view->input.sightings.end > 0)
        SEND(self->client, "pause", "on");
    chain_editor_cancel(self->editor);
    menu_close(self->menu);
}

void picture_tools_drop_selection(picture_tools *self)
{
    self->selection = (selection){0};
}

bool picture_tools_cancel(picture_tools *self)
{
    const bool was_active = picture_tools_show_unfiltered(self) || self->selection.is_pressed;
    picture_tools_drop_selection(self);
    if (was_active)
        chain_editor_cancel(self->editor);
    return was_active;
}

// Returns false if the pointer is not on a picture.
static bool color_under_pointer(const picture_tools *self, uint32_t *color)
{
    const AVFrame *source = client_view(self->client)->picture.source;
    const SDL_FPoint at = ui_pointer(self->ui)->at;
    const SDL_FRect shown = viewport_area(self->viewport);
    if (!source || !SDL_PointInFRect(&at, &shown))
        return false;
    const lf_rect spot = viewport_source_between(self->viewport, at, at);
    *color =
        picture_mean_color(source, lf_rect_grow((lf_rect){spot.x, spot.y, 1, 1}, PICKING_RADIUS));
    return true;
}

static void press_picture(const widget_event *event)
{
    picture_tools *self = event->owner;
    uint32_t color = 0;
    if (menu_is_open(self->menu)) {
        menu_close(self->menu);
    } else if (!chain_editor_is_picking(self->editor)) {
        self->selection.is_pressed = true;
        self->selection.has_moved = false;
        self->selection.adds = SDL_GetModState() & KMOD_SHIFT;
    } else if (color_under_pointer(self, &color)) {
        chain_editor_pick_color(self->editor, color);
    }
}

static void drag_picture(const widget_event *event)
{
    picture_tools *self = event->owner;
    self->selection.has_moved |= pointer_has_dragged(event->mouse);
}

static void release_picture(const widget_event *event)
{
    picture_tools *self = event->owner;
    const selection done = self->selection;
    const bool hides = picture_tools_drag_hides(self);
    self->selection.is_pressed = false;
    lf_rect area =
        viewport_source_between(self->viewport, event->mouse->pressed_at, event->mouse->at);
    if (!done.is_pressed || !done.has_moved || (area.w < 2 && area.h < 2))
        return;
    area.w = FFMAX(area.w, 1);
    area.h = FFMAX(area.h, 1);
    self->selection.is_armed = false;
    if (self->boxes->is_open)
        box_editor_add(self->boxes, area);
    else if (hides)
        SEND(self->client, "hide-this", rect_word(area).text);
    else
        SEND(self->client, "select", rect_word(area).text, done.adds ? "add" : NULL);
}

static void draw_rectangle(canvas *drawing, SDL_FPoint from, SDL_FPoint to)
{
    const SDL_FRect area = {fminf(from.x, to.x), fminf(from.y, to.y), fabsf(to.x - from.x),
                            fabsf(to.y - from.y)};
    canvas_rect(drawing, area, 0, with_alpha(accent, 0x30));
    canvas_outline(drawing, area, 2, accent);
}

void picture_tools_draw(picture_tools *self, SDL_FPoint size)
{
    if (client_view(self->client)->is_export)
        return;
    const pointer *mouse = ui_pointer(self->ui);
    ui_add(self->ui, (widget){{0, 0, size.x, size.y},
                              self,
                              .press = press_picture,
                              .drag = drag_picture,
                              .release = release_picture});
    if (self->selection.is_pressed && self->selection.has_moved)
        draw_rectangle(ui_canvas(self->ui), mouse->pressed_at, mouse->at);
}

bool picture_tools_has_pointer(const picture_tools *self)
{
    const widget *under = ui_widget_under_pointer(self->ui);
    return under && under->owner == self;
}

void picture_tools_draw_color_preview(const picture_tools *self)
{
    canvas *drawing = ui_canvas(self->ui);
    const SDL_FPoint at = ui_pointer(self->ui)->at;
    uint32_t color = 0;
    if (chain_editor_is_picking(self->editor) && picture_tools_has_pointer(self) &&
        color_under_pointer(self, &color)) {
        canvas_rect(drawing, (SDL_FRect){at.x + 12, at.y - 44, 36, 36}, 18, ink);
        canvas_rect(drawing, (SDL_FRect){at.x + 13, at.y - 43, 34, 34}, 17, bright);
        canvas_rect(drawing, (SDL_FRect){at.x + 16, at.y - 40, 28, 28}, 14, color << 8 | 0xff);
    }
}
