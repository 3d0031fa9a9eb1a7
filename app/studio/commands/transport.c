// The commands that choose the input and move in it. The playing thread carries them out.
#include "studio/commands/commands.h"

// What was pointed at, spared or edited in the last input means nothing in another. Templates and
// words go on hiding what they did.
static bool switch_input(studio *self, playback *opened, lf_error *error)
{
    flush_autosave(self);
    review earlier = self->review;
    const lf_targets targets = self->setup.settings.detection.queries.targets;
    self->review = (review){0};
    if (earlier.is_on)
        self->setup.settings.detection.queries.targets.count = 0;
    if (!transport_switch(self, opened, error)) {
        self->review = earlier;
        self->setup.settings.detection.queries.targets = targets;
        return false;
    }
    const bool was_on = earlier.is_on;
    review_free(&earlier);
    studio_setup *setup = &self->setup;
    for (int i = 0; i < setup->settings.detection.templates.count; i++)
        setup->settings.detection.templates.items[i].cut_area = (lf_rect){0};
    for (int i = 0; i < setup->read_words.count; i++)
        setup->read_words.items[i].origin.area = (lf_rect){0};
    begin_work(self);
    return leave_demo_job(self, error) &&
           (!was_on || !self->view.review.is_possible || start_review(self, error));
}

bool open_input(studio *self, command_call *call, lf_error *error)
{
    const char *name = call->arguments[0], *video = call->arguments[1];
    if (strcmp(name, "-") == 0)
        return lf_fail_usage(error, "a pipe can only be the first input");
    lf_source_options wanted = self->transport.source;
    wanted.input = (lf_input_options){
        .path = strstr(name, "://") ? lf_filter_store_keep(&call->store, name, strlen(name), error)
                                    : lf_filter_store_path(&call->store, name, error)};
    wanted.start = wanted.duration = 0;
    wanted.stream = 0;
    if (!wanted.input.path)
        return false;
    if (is_project_name(name))
        return (!video || (video = lf_filter_store_path(&call->store, video, error))) &&
               open_project(self, wanted.input.path, video, error);
    if (video)
        return lf_fail_usage(error, "open takes a video only after a project");
    playback opened;
    lf_unlock(&self->lock);
    const bool ok = playback_open(&opened, &wanted, error);
    lf_lock(&self->lock);
    return ok && switch_input(self, &opened, error);
}

bool pause_input(studio *self, command_call *call, lf_error *error)
{
    return read_switch(call->arguments[0], &self->view.input.paused, error);
}

bool step_input(studio *self, command_call *call, lf_error *error)
{
    const char *direction = call->arguments[0];
    if (direction && strcmp(direction, "back") != 0)
        return lf_fail_usage(error, "step takes 'back' or nothing, not '%s'", direction);
    if (direction && (!self->transport.info.can_seek || self->transport.info.is_still))
        return lf_fail(error, "this input cannot seek");
    self->transport.wanted_steps += direction ? -self->view.input.paused : self->view.input.paused;
    self->view.input.paused = true;
    return true;
}

bool seek_input(studio *self, command_call *call, lf_error *error)
{
    transport *input = &self->transport;
    const char *text = call->arguments[0];
    const int direction = (text[0] == '+') - (text[0] == '-');
    double time = 0;
    if (!parse_time(&(option_spec){.max = 1e7}, text + abs(direction), &time, error))
        return lf_fail_usage(error, "seek takes a time such as 2.5, 1:30 or +5, not '%s'", text);
    if (!input->info.can_seek || input->info.is_still)
        return lf_fail(error, "this input cannot seek");
    const double now = isnan(input->wanted_time) ? self->view.input.time : input->wanted_time;
    const double end = self->view.input.sightings.end;
    // Moving past the end starts over, but a time at the end is the last frame's.
    const double last = end > 0 ? end - av_q2d(av_inv_q(input->info.frame_rate)) : INFINITY;
    input->wanted_time = direction ? fmax(now + direction * time, 0) : fmin(time, last);
    return true;
}

bool mute_sound(studio *self, command_call *call, lf_error *error)
{
    transport *input = &self->transport;
    if (!read_switch(call->arguments[0], &input->muted, error))
        return false;
    input->sound_is_stale = true;
    self->view.input.is_muted = input->muted;
    studio_tell(self, "sound %s", input->muted ? "off" : "on");
    return true;
}
