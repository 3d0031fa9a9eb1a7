// Takes the current frame through the window's two backends, and keeps both up to date.
#include "window/player.h"

#include "cli/messages.h"
#include "core/clock.h"

// The idle backend is measured this often at most, and takes no more than a small share of the
// time.
static const double sample_interval_ms = 250, rest_per_sample_ms = 20;

static bool follow(player *self, prepared *running, lf_error *error)
{
    playback *input = &self->playback;
    if (input->jumped || self->followed_version != running->recipe.templates_version)
        lf_follower_reset(&self->follower);
    if (self->followed_version != running->recipe.templates_version)
        memset(self->timeline.seen, 0, sizeof self->timeline.seen);
    input->jumped = false;
    self->followed_version = running->recipe.templates_version;
    const double start = lf_now_ms();
    const lf_follow_frame now = {running->finder, &self->recipe.search, input->frame,
                                 input->frame_time, input->frame_duration};
    const bool ok = lf_follow(&self->follower, &now, &self->matches.found, &self->boxes, error);
    running->lane.busy_ms += lf_now_ms() - start;
    timeline_note(&self->timeline, input->frame_time, input->frame_duration, &self->boxes);
    return ok;
}

// Takes the current frame through one side, and onto the screen if that is the active one. `output`
// gets the filtered frame if it is in host memory; it is null for the idle side.
static bool run_side(player *self, side_index index, AVFrame **output, lf_frame_times *times,
                     lf_error *error)
{
    prepared *running = &self->sides[index].running;
    const bool active = index == self->active;
    lf_matches *matches = active ? &self->matches : &self->idle_matches;
    lf_texture *texture = running->recipe.plan.to_texture
                              ? self->picture.shared[active ? TEXTURE_SHOWN : TEXTURE_SPARE]
                              : NULL;
    running->lane.backend->keeps_output = player_wants_output(self);
    lf_lane_begin(&running->lane, self->playback.frame);
    if (!lf_finder_find(running->finder, &running->lane, self->recipe.search.min_score, NULL,
                        matches, error) ||
        (active && !follow(self, running, error)))
        return false;
    running->lane.outlines_all = self->given->all_boxes;
    if (!lf_lane_apply(&running->lane, &running->recipe.plan.chain, &self->boxes, texture, error) ||
        !lf_lane_finish(&running->lane, output, times, error))
        return false;
    meter_add(&self->sides[index].meter, *times);
    if (output && !texture)
        picture_upload(&self->picture, TEXTURE_SHOWN, *output);
    if (active && self->splits)
        picture_upload(&self->picture, TEXTURE_SOURCE, self->playback.frame);
    self->picture.filled |= active;
    return true;
}

static bool count_frame(player *self, lf_frame_times times, lf_error *error)
{
    const side *active = &self->sides[self->active];
    self->uncounted = false;
    self->reports.route = active->running.recipe.plan.to_texture ? "shared" : "upload";
    rate_meter_add(&self->fps, 1);
    if (self->playback.source && !self->playback.paused)
        self->captured_ms = lf_source_describe(self->playback.source)->captured_ms +
                            1000 * self->playback.frame_time;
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

bool player_process(player *self, lf_error *error)
{
    lf_frame_times times;
    AVFrame *output = NULL;
    const bool follows = !self->playback.jumped;
    if (!run_side(self, self->active, &output, &times, error))
        return survive(self, self->active, error);
    self->unprocessed = false;
    self->undrawn = true;
    const bool ok = (!output || player_pass_on(self, output, follows, error)) &&
                    (!self->uncounted || count_frame(self, times, error));
    av_frame_free(&output);
    return ok;
}

bool player_sample_idle_side(player *self, bool after_frame, lf_error *error)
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
    if (!run_side(self, idle, NULL, &times, error))
        return survive(self, idle, error);
    const bool delays = !standing && lf_now_ms() > self->playback.end_ms;
    self->next_sample_ms =
        lf_now_ms() + fmax(sample_interval_ms, times.frame * rest_per_sample_ms * (delays ? 2 : 1));
    return true;
}

static void update_side(player *self, side_index index)
{
    side *own = &self->sides[index];
    const side_news news = side_update(own, &self->recipe, self->playback.frame);
    self->unprocessed |= news == SIDE_RENEWED && index == self->active;
    if (news == SIDE_UNCHANGED || index == SIDE_CPU)
        return;
    const watched_file *renewed = NULL;
    if (news == SIDE_REFUSED)
        rack_reject(&self->rack, &own->next.recipe.plan.chain, &own->error);
    else if ((renewed = rack_confirm(&self->rack, &own->running.recipe.plan.chain)))
        player_announce(self, "reloaded %s in %.2f s", renewed->filter->name,
                        (lf_now_ms() - renewed->changed_ms) / 1000);
    if (news == SIDE_REFUSED || renewed)
        player_revise(self);
}

// A CPU driver such as PoCL runs no kernel while it finishes another.
static bool cpu_stands_in(const player *self)
{
    return self->sides[SIDE_GPU].building && !self->hardware.device->info.is_gpu &&
           side_is_current(&self->sides[SIDE_CPU], &self->recipe);
}

bool player_update_sides(player *self, lf_error *error)
{
    if (rack_watch(&self->rack))
        player_revise(self);
    for (side_index index = 0; index < SIDE_COUNT; index++)
        update_side(self, index);
    if (self->sides[SIDE_CPU].broken) {
        *error = self->sides[SIDE_CPU].error;
        return false;
    }
    if (self->sides[SIDE_GPU].broken && !self->gpu_failure_shown) {
        say("warning: continuing on the CPU. %s", self->sides[SIDE_GPU].error.message);
        player_tell(self, "%s", self->sides[SIDE_GPU].error.message);
        self->gpu_failure_shown = true;
        self->chosen = SIDE_CPU;
        player_revise(self);
    }
    const side_index before = self->active, wanted = player_wanted_side(self);
    if (side_is_current(&self->sides[wanted], &self->recipe))
        self->active = wanted;
    else if (!side_can_run(&self->sides[self->active], &self->recipe) || cpu_stands_in(self))
        self->active = SIDE_CPU;
    self->unprocessed |= self->active != before;
    display_set_title(&self->display, self->playback.path,
                      lf_backend_name(self->sides[self->active].kind));
    return true;
}
