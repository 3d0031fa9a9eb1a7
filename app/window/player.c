#include "window/player.h"

#include "commands.h"
#include "core/clock.h"
#include "inputs.h"

static const double message_ms = 3000, poll_ms = 5, idle_redraw_ms = 200;

// The idle backend is measured this often at most, and takes no more than a small share of the
// time.
static const double sample_interval_ms = 250, rest_per_sample_ms = 20;

void player_tell(player *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->message, sizeof self->message, format, arguments);
    va_end(arguments);
    self->message_until_ms = lf_now_ms() + message_ms;
    self->undrawn = true;
}

void player_revise(player *self)
{
    lf_plan *plan = &self->recipe.plan;
    lf_chain chain = {0};
    for (int i = 0; i < self->steps.count; i++)
        if (self->step_is_on[i])
            chain.steps[chain.count++] = self->steps.steps[i];
    lf_chain_settle(&chain, self->recipe.templates.count > 0);
    self->recipe.version += !lf_chain_same_kernels(&chain, &plan->chain);
    plan->chain = chain;
    self->unprocessed = true;
}

void player_remove_templates(player *self, bool all)
{
    lf_templates *templates = &self->recipe.templates;
    for (bool first = true; templates->count > 0 && (first || all); first = false) {
        lf_templates_remove_last(templates);
        av_frame_free(&self->cut_outs[templates->count]);
    }
    self->recipe.version++;
    self->recipe.templates_version++;
    player_revise(self);
}

bool player_templates_fit(const player *self, const lf_format *format, lf_error *error)
{
    lf_finder *finder =
        lf_finder_create(&self->recipe.templates, &self->recipe.search, format, &self->hardware,
                         self->recipe.input_version ? (lf_notifier){0} : warnings, error);
    const bool fit = finder != NULL;
    lf_finder_destroy(&finder);
    return fit;
}

static bool adopt_input(player *self, lf_error *error)
{
    const lf_source_info *info = lf_source_describe(self->playback.source);
    self->playback.reopened = false;
    self->boxes.count = 0;
    self->recipe.input_version++;
    if (!player_templates_fit(self, &info->format, error)) {
        player_tell(self, "%s", error->message);
        player_remove_templates(self, true);
    }
    picture_close(&self->picture);
    if (!picture_open(&self->picture, info->first, self->hardware.device, error))
        return false;
    self->recipe.plan.format = info->format;
    self->recipe.plan.to_texture = self->picture.shared[TEXTURE_SHOWN] != NULL;
    self->recipe.version++;
    display_fit(&self->display, info->first);
    return true;
}

void player_switch_input(player *self, const char *path)
{
    lf_source_options wanted = self->playback.options;
    wanted.input = (lf_input_options){.path = path};
    wanted.start = wanted.duration = 0;
    wanted.stream = 0;
    playback other;
    lf_error error;
    if (playback_open(&other, &wanted, &error))
        FFSWAP(playback, other, self->playback);
    else
        player_tell(self, "%s", error.message);
    playback_close(&other);
}

static bool follow(player *self, prepared *running, lf_error *error)
{
    playback *input = &self->playback;
    if (input->jumped || self->followed_version != running->recipe.templates_version)
        lf_follower_reset(&self->follower);
    input->jumped = false;
    self->followed_version = running->recipe.templates_version;
    const double start = lf_now_ms();
    const lf_follow_frame now = {running->finder, &self->recipe.search, input->frame,
                                 input->frame_time, input->frame_duration};
    const bool ok = lf_follow(&self->follower, &now, &self->matches.found, &self->boxes, error);
    running->lane.busy_ms += lf_now_ms() - start;
    return ok;
}

// Takes the current frame through one side, and onto the screen if that is the active one.
static bool run_side(player *self, side_index index, lf_frame_times *times, lf_error *error)
{
    prepared *running = &self->sides[index].running;
    const bool active = index == self->active;
    lf_matches *matches = active ? &self->matches : &self->idle_matches;
    lf_texture *texture = running->recipe.plan.to_texture
                              ? self->picture.shared[active ? TEXTURE_SHOWN : TEXTURE_SPARE]
                              : NULL;
    AVFrame *output = NULL;
    lf_lane_begin(&running->lane, self->playback.frame);
    if (!lf_finder_find(running->finder, &running->lane, self->recipe.search.min_score, NULL,
                        matches, error) ||
        (active && !follow(self, running, error)))
        return false;
    running->lane.outlines_all = self->given->all_boxes;
    if (!lf_lane_apply(&running->lane, &running->recipe.plan.chain, &self->boxes, texture, error) ||
        !lf_lane_finish(&running->lane, &output, times, error))
        return false;
    meter_add(&self->sides[index].meter, *times);
    if (active && output)
        picture_upload(&self->picture, output);
    self->picture.filled |= active;
    av_frame_free(&output);
    return true;
}

static bool count_frame(player *self, lf_frame_times times, lf_error *error)
{
    const side *active = &self->sides[self->active];
    self->uncounted = false;
    self->reports.route = active->running.recipe.plan.to_texture ? "shared" : "upload";
    rate_meter_add(&self->fps, 1);
    const lf_frame_result result = {.boxes = &self->boxes,
                                    .times = times,
                                    .backend = active->kind,
                                    .device = active->running.lane.backend->description,
                                    .dropped = playback_dropped(&self->playback)};
    const bool ok = reports_add(&self->reports, &result, error);
    self->quits |= self->reports.frames == self->given->source.max_frames;
    return ok;
}

// A failure of OpenCL ends only that side; the frame stays unprocessed for the other.
static bool survive(player *self, side_index index, const lf_error *error)
{
    if (index == SIDE_GPU)
        side_break(&self->sides[index], error);
    return index == SIDE_GPU;
}

static bool process(player *self, lf_error *error)
{
    lf_frame_times times;
    if (!run_side(self, self->active, &times, error))
        return survive(self, self->active, error);
    self->unprocessed = false;
    self->undrawn = true;
    return !self->uncounted || count_frame(self, times, error);
}

static bool sample_idle_side(player *self, bool after_frame, lf_error *error)
{
    const side_index idle = self->active == SIDE_CPU ? SIDE_GPU : SIDE_CPU;
    const bool standing = self->playback.paused || !self->playback.reader;
    if (lf_now_ms() < self->next_sample_ms || !(after_frame || standing) || self->unprocessed ||
        !self->playback.frame)
        return true;
    self->unprocessed = standing; // so that both stay live on a still picture
    self->next_sample_ms = lf_now_ms() + sample_interval_ms;
    if (!side_is_current(&self->sides[idle], &self->recipe) ||
        !side_is_current(&self->sides[self->active], &self->recipe))
        return true;
    lf_frame_times times;
    if (!run_side(self, idle, &times, error))
        return survive(self, idle, error);
    const bool delays = !standing && lf_now_ms() > self->playback.end_ms;
    self->next_sample_ms =
        lf_now_ms() + fmax(sample_interval_ms, times.frame * rest_per_sample_ms * (delays ? 2 : 1));
    return true;
}

static bool update_sides(player *self, lf_error *error)
{
    for (side_index index = 0; index < SIDE_COUNT; index++)
        self->unprocessed |=
            side_update(&self->sides[index], &self->recipe, self->playback.frame) &&
            index == self->active;
    if (self->sides[SIDE_CPU].broken) {
        *error = self->sides[SIDE_CPU].error;
        return false;
    }
    if (self->sides[SIDE_GPU].broken && !self->gpu_failure_shown) {
        say("warning: continuing on the CPU. %s", self->sides[SIDE_GPU].error.message);
        player_tell(self, "%s", self->sides[SIDE_GPU].error.message);
        self->gpu_failure_shown = true;
        self->chosen = SIDE_CPU;
    }
    const side_index before = self->active;
    if (side_is_current(&self->sides[self->chosen], &self->recipe))
        self->active = self->chosen;
    else if (!side_can_run(&self->sides[self->active], &self->recipe))
        self->active = SIDE_CPU;
    self->unprocessed |= self->active != before;
    display_set_title(&self->display, self->playback.path,
                      lf_backend_name(self->sides[self->active].kind));
    return true;
}

static overlay_side describe_side(const player *self, side_index index)
{
    const side *own = &self->sides[index];
    const lf_device *device = self->hardware.device;
    const lf_backend *backend = own->running.lane.backend;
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

static void draw_overlay(player *self)
{
    const SDL_FPoint window = canvas_begin(self->canvas, &self->display);
    const lf_plan *plan = &self->sides[self->active].running.recipe.plan;
    if (!self->hides_overlay) {
        overlay_draw_scores(self->canvas, &self->picture, &self->boxes);
        overlay_draw_panel(self->canvas, &(overlay_panel){
                                             .sides = {describe_side(self, SIDE_CPU),
                                                       describe_side(self, SIDE_GPU)},
                                             .active = self->active,
                                             .shares = self->recipe.plan.to_texture,
                                             .unfused = plan->unfused,
                                             .paused = self->playback.paused,
                                             .fps = self->fps.per_second,
                                             .present_ms = self->presenting.typical.frame,
                                             .dropped = playback_dropped(&self->playback),
                                             .chain = &plan->chain,
                                             .hint = "h for keys",
                                         });
    }
    if (self->dragging)
        overlay_draw_selection(
            self->canvas,
            picture_to_window(&self->picture,
                              picture_from_window(&self->picture, self->drag_from, self->drag_to)));
    if (self->shows_help)
        controls_draw_help(self, window);
    if (lf_now_ms() < self->message_until_ms && (!self->hides_overlay || !self->playback.source))
        overlay_draw_message(self->canvas, window, self->message);
    canvas_end(self->canvas);
}

static void draw(player *self)
{
    const double start = lf_now_ms();
    display_begin(&self->display);
    picture_draw(&self->picture, &self->display);
    draw_overlay(self);
    SDL_GL_SwapWindow(self->display.window);
    // OpenCL may take the texture only when GL is done with it, and neither should be timed with
    // the other's work still running.
    glFinish();
    self->drawn_ms = lf_now_ms();
    self->undrawn = false;
    meter_add(&self->presenting, (lf_frame_times){.frame = self->drawn_ms - start});
    lf_histogram_add(&self->reports.times[TIME_PRESENT], self->drawn_ms - start);
}

static bool await_frame(player *self, lf_error *error)
{
    // A frame that no backend is ready for waits, so that none is lost.
    if (self->playback.reopened || (self->uncounted && self->playback.frame)) {
        SDL_Delay(1);
        return true;
    }
    const bool was_connected = self->playback.source != NULL;
    const playback_event event = playback_poll(&self->playback, poll_ms, error);
    if (event == PLAYBACK_FRAME)
        self->unprocessed = self->uncounted = true;
    if (event == PLAYBACK_LOST && was_connected)
        say("%s; waiting for it", error->message);
    if (event == PLAYBACK_LOST)
        player_tell(self, "%s; waiting for it", error->message);
    self->quits |= event == PLAYBACK_END;
    return event != PLAYBACK_FAILED;
}

static bool play(player *self, lf_error *error)
{
    while (!self->quits && !interrupted) {
        if (!await_frame(self, error))
            return false;
        for (SDL_Event event; SDL_PollEvent(&event);)
            controls_handle(self, &event);
        if ((self->playback.reopened && !adopt_input(self, error)) || !update_sides(self, error))
            return false;
        const bool processes = self->unprocessed && self->playback.frame &&
                               side_can_run(&self->sides[self->active], &self->recipe);
        if (processes && !process(self, error))
            return false;
        rate_meter_add(&self->fps, 0);
        if (self->undrawn || lf_now_ms() > self->drawn_ms + idle_redraw_ms)
            draw(self);
        if (!sample_idle_side(self, processes, error))
            return false;
    }
    return true;
}

static bool start(player *self, lf_error *error)
{
    const options *given = self->given;
    lf_hardware_options hardware = given->hardware;
    hardware.want_device = true;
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
    const bool reference = self->hardware.backend == LF_BACKEND_REFERENCE;
    self->sides[SIDE_CPU] = (side){.hardware = &self->hardware,
                                   .kind = reference ? LF_BACKEND_REFERENCE : LF_BACKEND_CPU};
    self->sides[SIDE_GPU] = (side){.hardware = &self->hardware, .kind = LF_BACKEND_GPU};
    self->gpu_failure_shown = self->sides[SIDE_GPU].broken = !self->hardware.device;
    (void)lf_fail(&self->sides[SIDE_GPU].error, "%s", self->hardware.reason);
    self->chosen = self->hardware.backend == LF_BACKEND_GPU ? SIDE_GPU : SIDE_CPU;
    if (given->hardware.backend == LF_BACKEND_AUTO && self->hardware.reason[0])
        say("starting on the CPU: %s", self->hardware.reason);
    self->follower.options = given->follow;
    controls_init(self);
    player_revise(self);
    self->canvas = canvas_create(error);
    return self->canvas && reports_open(&self->reports, given, &self->recipe.templates, error);
}

exit_status run_player(const options *given)
{
    lf_error error;
    player *self = lf_alloc(1, sizeof *self, &error);
    if (!self)
        return report_failure(&error);
    self->given = given;
    bool ok = start(self, &error) && play(self, &error);
    ok &= reports_close(&self->reports, ok ? LF_OUTPUT_COMPLETE : LF_OUTPUT_DISCARD, &error);
    const bool live = !self->playback.source || lf_source_describe(self->playback.source)->is_live;
    if (self->display.window)
        SDL_HideWindow(self->display.window);
    for (side_index index = 0; index < SIDE_COUNT; index++)
        side_free(&self->sides[index]);
    playback_close(&self->playback);
    picture_close(&self->picture);
    canvas_destroy(&self->canvas);
    lf_hardware_close(&self->hardware);
    display_close(&self->display);
    player_remove_templates(self, true);
    lf_templates_free(&self->recipe.templates);
    lf_follower_free(&self->follower);
    lf_matches_free(&self->matches);
    lf_matches_free(&self->idle_matches);
    free(self->boxes.items);
    free(self);
    return !ok ? report_failure(&error) : interrupted && !live ? STATUS_INTERRUPTED : STATUS_DONE;
}
