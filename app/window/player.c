#include "window/player.h"

#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/messages.h"
#include "core/clock.h"

static const double idle_redraw_ms = 200;

void player_revise(player *self)
{
    lf_chain *chain = &self->recipe.plan.chain;
    *chain = rack_to_run(&self->rack, !self->sides[SIDE_GPU].broken);
    self->lacks_filter = chain->count < rack_as_set(&self->rack).count;
    self->panel.has_templates = self->recipe.templates.count > 0;
    lf_chain_settle(chain, self->panel.has_templates);
    self->unprocessed = self->undrawn = true;
}

side_index player_wanted_side(const player *self)
{
    return lf_chain_has_trait(&self->recipe.plan.chain, LF_FROM_USER) ? SIDE_GPU : self->chosen;
}

static bool play(player *self, lf_error *error)
{
    while (!self->quits && !interrupted) {
        if (!player_await_frame(self, error))
            return false;
        for (SDL_Event event; SDL_PollEvent(&event);)
            controls_handle(self, &event);
        if ((self->playback.reopened && !player_adopt_input(self, error)) ||
            !player_update_sides(self, error))
            return false;
        const bool processes = self->unprocessed && self->playback.frame &&
                               side_can_run(&self->sides[self->active], &self->recipe);
        if (processes && !player_process(self, error))
            return false;
        rate_meter_add(&self->fps, 0);
        if (self->undrawn || lf_now_ms() > self->drawn_ms + idle_redraw_ms)
            player_draw(self);
        if (!player_sample_idle_side(self, processes, error))
            return false;
    }
    return true;
}

static void start_sides(player *self)
{
    const bool reference = self->hardware.backend == LF_BACKEND_REFERENCE;
    self->sides[SIDE_CPU] = (side){.hardware = &self->hardware,
                                   .kind = reference ? LF_BACKEND_REFERENCE : LF_BACKEND_CPU};
    self->sides[SIDE_GPU] = (side){.hardware = &self->hardware, .kind = LF_BACKEND_GPU};
    self->gpu_failure_shown = self->sides[SIDE_GPU].broken = !self->hardware.device;
    (void)lf_fail(&self->sides[SIDE_GPU].error, "%s", self->hardware.reason);
    self->chosen = self->hardware.backend == LF_BACKEND_GPU ? SIDE_GPU : SIDE_CPU;
    const lf_filter *own = lf_chain_find_trait(&self->given->chain, LF_FROM_USER);
    if (own && !self->hardware.device)
        say("warning: %s is left out, since it needs an OpenCL device: %s", own->name,
            self->hardware.reason);
    else if (!own && self->given->hardware.backend == LF_BACKEND_AUTO && self->hardware.reason[0])
        say("starting on the CPU: %s", self->hardware.reason);
}

static bool start(player *self, lf_error *error)
{
    const options *given = self->given;
    lf_hardware_options hardware = given->hardware;
    hardware.want_device = hardware.device.interactive = true;
    lf_error display_error;
    // A mistake in the files is reported first: it would be one with a display too.
    const bool has_display = display_open(&self->display, given->gles, &display_error);
    if (has_display && !given->no_sharing)
        hardware.device.gl = display_gl_handles();
    if (!lf_hardware_open(&self->hardware, &hardware, error))
        return false;
    lf_source_options source = input_options(given, &self->hardware);
    source.want_chroma = true;
    self->recipe = (recipe){.plan.unfused = given->unfused, .search = given->search};
    if (!playback_open(&self->playback, &source, error))
        return false;
    const lf_format *format = &lf_source_describe(self->playback.source)->format;
    if (!load_templates(given, format, &self->recipe.templates, error) ||
        !player_templates_fit(self, format, error))
        return false;
    if (!has_display) {
        *error = display_error;
        return false;
    }
    start_sides(self);
    self->follower.options = given->follow;
    rack_init(&self->rack, &given->chain);
    player_revise(self);
    lf_sink_options camera = given->sink;
    camera.notifier = warnings;
    self->canvas = canvas_create(error);
    return self->canvas && reports_open(&self->reports, given, &self->recipe.templates, error) &&
           (!camera.path ||
            feed_open(&self->camera, camera, lf_source_describe(self->playback.source), error));
}

static void free_player(player *self)
{
    if (self->display.window)
        SDL_HideWindow(self->display.window);
    sound_close(&self->sound);
    for (side_index index = 0; index < SIDE_COUNT; index++)
        side_free(&self->sides[index]);
    playback_close(&self->playback);
    picture_close(&self->picture);
    canvas_destroy(&self->canvas);
    lf_hardware_close(&self->hardware);
    display_close(&self->display);
    player_remove_templates(self, true);
    lf_templates_free(&self->recipe.templates);
    rack_free(&self->rack);
    lf_follower_free(&self->follower);
    lf_matches_free(&self->matches);
    lf_matches_free(&self->idle_matches);
    free(self->boxes.items);
    free(self);
}

exit_status run_player(const options *given)
{
    lf_error error, later;
    player *self = lf_alloc(1, sizeof *self, &error);
    if (!self)
        return report_failure(&error);
    self->given = given;
    self->panel.rack = &self->rack;
    self->muted = given->mute;
    self->split = 0.5f;
    self->wanted_time = self->captured_ms = NAN;
    const bool started = start(self, &error);
    bool ok = started && play(self, &error);
    ok &= feed_close(&self->camera, ok ? &error : &later);
    ok &= reports_close(&self->reports, ok ? LF_OUTPUT_COMPLETE : LF_OUTPUT_DISCARD, &error);
    // These two say themselves what went wrong.
    bool saved = player_stop_recording(self);
    if (started && given->new_preset_path && strcmp(given->new_preset_path, "-") != 0)
        saved &= player_write_preset(self);
    const bool live = !self->playback.source || lf_source_describe(self->playback.source)->is_live;
    free_player(self);
    return !ok                    ? report_failure(&error)
           : !saved               ? STATUS_FAILED
           : interrupted && !live ? STATUS_INTERRUPTED
                                  : STATUS_DONE;
}
