// Draws a view: the picture, and all that lies over it.
#include "window/state.h"

#include "core/clock.h"
#include "window/overlay.h"
#include "window/seek_bar.h"
#include "window/timings.h"

static void draw_overlay(window *self, SDL_FPoint size)
{
    const studio_view *view = self->view;
    const notices_view *notices = &view->notices;
    overlay_draw_scores(self->canvas, &self->picture, view->picture.regions,
                        view->picture.region_count);
    self->areas.timings = timings_draw(self->canvas, view, lf_total_ms(&self->presenting.typical),
                                       lf_total_ms(&self->delay.typical));
    self->areas.seek_bar =
        seek_bar_draw(&view->input.sightings, self->canvas, size, view->input.time);
    if (notices->complaint[0])
        overlay_draw_complaint(self->canvas, size, notices->complaint, notices->consequence);
}

void draw_view(window *self)
{
    const studio_view *view = self->view;
    const view_switches *shows = &view->shows;
    const notices_view *notices = &view->notices;
    canvas *drawing = self->canvas;
    display_begin(&self->display);
    picture_draw(&self->picture, &self->display, shows->split ? (float)shows->split_share : 0);
    const SDL_FPoint size = canvas_begin(drawing, &self->display);
    self->areas = (widget_areas){0};
    if (shows->split)
        overlay_draw_split(drawing, &self->picture, (float)shows->split_share, shows->overlay);
    if (shows->overlay)
        draw_overlay(self, size);
    if (notices->is_recording)
        overlay_draw_recording(drawing, notices->recorded_seconds);
    if (self->drag.kind >= DRAG_TEMPLATE)
        overlay_draw_selection(
            drawing,
            picture_to_window(&self->picture,
                              picture_from_window(&self->picture, self->drag.from, self->drag.to)));
    if (shows->panel)
        self->areas.panel = panel_draw(&self->panel, view, drawing, size);
    if (shows->help)
        self->areas.help = overlay_draw_help(drawing, size);
    if (lf_now_ms() < notices->message_until_ms &&
        (shows->overlay || view->input.is_lost || shows->panel))
        overlay_draw_message(drawing, size, notices->message);
    if (notices->clearance.verdict != LF_CLEARED && notices->has_live_output)
        overlay_draw_banner(drawing, size, "No frames are sent or recorded",
                            notices->clearance.reason);
    else if (notices->clearance.verdict == LF_LACKS_REGIONS && shows->overlay)
        overlay_draw_banner(drawing, size, "This frame would be withheld",
                            notices->clearance.reason);
    canvas_end(drawing);
}
