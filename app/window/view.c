// Draws the player's window.
#include "window/player.h"

#include "cli/messages.h"
#include "core/clock.h"
#include "window/labels.h"

static const double message_ms = 3000;

static void show_message(player *self, const char *format, va_list arguments)
{
    vsnprintf(self->message, sizeof self->message, format, arguments);
    self->message_until_ms = lf_now_ms() + message_ms;
    self->undrawn = true;
}

void player_tell(player *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    show_message(self, format, arguments);
    va_end(arguments);
}

void player_announce(player *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    show_message(self, format, arguments);
    va_end(arguments);
    say("%s", self->message);
}

static overlay_side describe_side(const player *self, side_index index)
{
    const side *own = &self->sides[index];
    const lf_device *device = self->hardware.device;
    const lf_backend *backend = own->running.lane.backend;
    if (index == SIDE_CPU && lf_chain_has_trait(&self->recipe.plan.chain, LF_FROM_USER))
        return (overlay_side){"CPU", "your filter needs OpenCL", "cannot run it", &own->meter};
    return (overlay_side){
        .title = index == SIDE_CPU               ? "CPU"
                 : device && device->info.is_gpu ? "GPU"
                                                 : "OpenCL",
        .device = index == SIDE_GPU && device ? device->info.name
                  : backend                   ? backend->description
                  : own->broken               ? own->error.message
                                              : "",
        .status = own->broken                          ? "unavailable"
                  : own->building && index == SIDE_GPU ? "compiling…"
                                                       : NULL,
        .meter = &own->meter,
    };
}

static void draw_timings(player *self)
{
    const lf_plan *plan = &self->sides[self->active].running.recipe.plan;
    overlay_draw_panel(self->canvas,
                       &(overlay_panel){
                           .sides = {describe_side(self, SIDE_CPU), describe_side(self, SIDE_GPU)},
                           .active = self->picture.filled ? self->active : player_wanted_side(self),
                           .shares = self->recipe.plan.to_texture,
                           .unfused = plan->unfused,
                           .paused = self->playback.paused,
                           .fps = self->fps.per_second,
                           .present_ms = self->presenting.typical.frame,
                           .delay_ms = self->delay.typical.frame,
                           .dropped = playback_dropped(&self->playback),
                           .chain = self->picture.filled ? &plan->chain : &self->recipe.plan.chain,
                           .hint = "h for keys",
                       });
}

static void draw_complaint(player *self, SDL_FPoint window)
{
    const side *device = &self->sides[SIDE_GPU];
    const bool feeds = self->recording.sink || self->camera.sink;
    for (const slot *item = self->rack.slots; item < self->rack.slots + self->rack.count; item++) {
        const watched_file *file = rack_file_of(&self->rack, item->step.filter);
        if (!file || !item->on || (!file->complaint && !device->broken))
            continue;
        char outcome[LABEL_LENGTH];
        snprintf(outcome, sizeof outcome, "%.120s%s%s", file->filter->name,
                 device->broken
                     ? " is left out: the CPU path cannot run it, and OpenCL is unavailable"
                 : file->refused ? " is left out until it compiles"
                                 : ": the last good version keeps running",
                 self->lacks_filter && feeds ? "; no frames are sent or recorded" : "");
        overlay_draw_complaint(self->canvas, window,
                               device->broken ? device->error.message : file->complaint, outcome);
        return;
    }
}

static void draw_overlay(player *self)
{
    canvas *drawing = self->canvas;
    const SDL_FPoint window = canvas_begin(drawing, &self->display);
    const bool shown = !self->hides_overlay;
    if (self->splits)
        overlay_draw_split(drawing, &self->picture, self->split, shown);
    if (shown) {
        overlay_draw_scores(drawing, &self->picture, &self->boxes);
        draw_timings(self);
        timeline_draw(&self->timeline, drawing, window, self->playback.frame_time);
        draw_complaint(self, window);
    }
    if (self->recording.sink)
        overlay_draw_recording(drawing, self->recording.seconds);
    if (self->drag.kind >= DRAG_TEMPLATE)
        overlay_draw_selection(
            drawing,
            picture_to_window(&self->picture,
                              picture_from_window(&self->picture, self->drag.from, self->drag.to)));
    panel_draw(&self->panel, drawing, window);
    if (self->shows_help)
        overlay_draw_help(drawing, window);
    if (lf_now_ms() < self->message_until_ms &&
        (shown || !self->playback.source || self->panel.mode != PANEL_CLOSED))
        overlay_draw_message(drawing, window, self->message);
    canvas_end(drawing);
}

void player_draw(player *self)
{
    const double start = lf_now_ms();
    display_begin(&self->display);
    picture_draw(&self->picture, &self->display, self->splits ? self->split : 0);
    draw_overlay(self);
    SDL_GL_SwapWindow(self->display.window);
    // OpenCL may take the texture only when GL is done with it, and neither should be timed with
    // the other's work still running.
    glFinish();
    self->drawn_ms = lf_now_ms();
    self->undrawn = false;
    meter_add(&self->presenting, (lf_frame_times){.frame = self->drawn_ms - start});
    lf_histogram_add(&self->reports.times[TIME_PRESENT], self->drawn_ms - start);
    if (!isnan(self->captured_ms)) {
        meter_add(&self->delay, (lf_frame_times){.frame = self->drawn_ms - self->captured_ms});
        lf_histogram_add(&self->reports.times[TIME_DELAY], self->drawn_ms - self->captured_ms);
    }
    self->captured_ms = NAN;
}
