// Draws a view: the picture, and all that lies over it. Each part takes its place from the room
// that the ones before it have left, so that none lands on another.
#include "window/state.h"

#include "window/help.h"
#include "window/notices.h"
#include "window/overlay.h"
#include "window/picture_tools.h"
#include "window/seek_bar.h"
#include "window/theme.h"
#include "window/timings.h"
#include "window/toolbar.h"

// The least that the window measures in units: for the compact timings, and for the full ones with
// the notices under them or beside them.
static const SDL_FPoint least_compact = {420, 400}, least_tall = {420, 760},
                        least_wide = {780, 560};

// From this width on, the full timings leave most of the picture free.
static const float roomy_width = 960;

static const float least_sheet_height = 330;

static float scale_to_fit(const display *screen, SDL_FPoint units)
{
    return fminf((float)screen->width / units.x, (float)screen->height / units.y);
}

static float choose_scale(const window *self)
{
    const display *screen = &self->display;
    const view_switches *shows = &self->view->shows;
    const float by_window = roundf(scale_to_fit(screen, (SDL_FPoint){720, 720}) * 16) / 16;
    const float wanted = self->given->overlay_scale > 0 ? (float)self->given->overlay_scale
                                                        : fmaxf(by_window, 0.75f * screen->density);
    return fminf(wanted,
                 shows->overlay && shows->form == OVERLAY_FULL
                     ? fmaxf(scale_to_fit(screen, least_tall), scale_to_fit(screen, least_wide))
                     : scale_to_fit(screen, least_compact));
}

// Zero if none is open.
static float sheet_width(const window *self)
{
    return self->view->shows.help                       ? help_width
           : self->menu.kind || self->view->shows.panel ? panel_width
                                                        : 0;
}

static void draw_sheet(window *self, SDL_FRect room)
{
    if (self->menu.kind)
        menu_draw(self, room);
    else if (self->view->shows.help)
        help_draw(self, room);
    else if (self->view->shows.panel)
        panel_draw(self, room);
}

static bool fits_beside(SDL_FRect room, float left, float right)
{
    return right == 0 || left + gap + right <= room.w;
}

static void draw_parts(window *self, SDL_FPoint size)
{
    const view_switches *shows = &self->view->shows;
    // All of the picture must be within reach of a selection.
    const bool has_overlay = shows->overlay && !is_selecting(self) && !self->boxes.is_open;
    const float needed = is_selecting(self) ? 0 : sheet_width(self);
    SDL_FRect room = {margin, margin, size.x - 2 * margin, size.y - 2 * margin};
    const bool edits = self->boxes.is_open && !is_selecting(self);
    if (has_overlay || edits)
        seek_bar_draw(self, &room);
    if (edits)
        box_editor_draw_timeline(self, &room);
    if (has_overlay && !self->view->is_export)
        toolbar_draw(self, &room);

    const bool is_roomy = size.x >= roomy_width && size.y >= least_wide.y;
    self->shows_full_timings =
        has_overlay && fits_beside(room, timings_width, needed) &&
        (shows->form == OVERLAY_FULL || (shows->form == OVERLAY_AUTO && is_roomy));
    if (self->shows_full_timings) {
        timings_draw_full(self);
        if (fits_beside(room, timings_width, panel_width))
            take_left(&room, timings_width);
        else
            take_top(&room, full_timings_height);
    }
    notices_draw(self, size, &room);

    SDL_FRect column = room;
    const bool is_beside = fits_beside(room, compact_width, needed);
    if (has_overlay && !self->shows_full_timings &&
        (is_beside || room.h >= compact_timings_height + least_sheet_height))
        timings_draw_compact(self, &column);
    badges_draw(self, &column);
    if (is_beside)
        take_left(&room, compact_width);
    if (needed > 0)
        draw_sheet(self, is_beside ? room : column);
}

static SDL_SystemCursor choose_cursor(const window *self)
{
    const widget *under = widget_under_pointer(self, false);
    if (points_at_picture(self))
        return shows_unfiltered(self) ? SDL_SYSTEM_CURSOR_CROSSHAIR : SDL_SYSTEM_CURSOR_ARROW;
    return under && (under->press || under->drag) ? SDL_SYSTEM_CURSOR_HAND
                                                  : SDL_SYSTEM_CURSOR_ARROW;
}

void draw_view(window *self)
{
    const studio_view *view = self->view;
    const widget *hovered = self->pointer.is_down ? NULL : widget_under_pointer(self, false);
    // The textures of another input are made only when it is presented.
    const bool has_source = view->picture.source && view->input.serial == self->input_serial;
    const bool is_unfiltered = has_source && shows_unfiltered(self);
    self->hint = hovered ? hovered->hint : NULL;
    self->widgets.count = 0;
    self->widgets_are_stale = false;
    if (has_source && (view->shows.split || is_unfiltered) &&
        view->picture.serial != self->original_serial) {
        picture_fill_original(&self->picture, view->picture.source);
        self->original_serial = view->picture.serial;
    }
    display_begin(&self->display);
    if (is_unfiltered)
        picture_draw_unfiltered(&self->picture, &self->display, &view->picture.chain);
    else
        picture_draw(&self->picture, &self->display,
                     view->shows.split ? (float)view->shows.split_share : 0);
    const SDL_FPoint size = canvas_begin(self->canvas, &self->display, choose_scale(self));
    picture_tools_draw(self, size);
    box_editor_draw_boxes(self);
    if (view->shows.split && !is_unfiltered)
        overlay_draw_split(self);
    if (view->shows.overlay && !is_unfiltered)
        overlay_draw_scores(self);
    draw_parts(self, size);
    picture_tools_draw_sample(self);
    canvas_end(self->canvas);
    display_set_cursor(&self->display, choose_cursor(self));
}
