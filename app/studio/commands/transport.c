// The commands that choose the input and move in it. The playing thread carries them out.
#include "studio/commands/commands.h"

bool open_input(studio *self, command_call *call, lf_error *error)
{
    const char *name = call->arguments[0];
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
    playback opened;
    lf_unlock(&self->lock);
    const bool ok = playback_open(&opened, &wanted, error);
    lf_lock(&self->lock);
    return ok && transport_switch(self, &opened, error) && leave_demo_job(self, error);
}

bool pause_input(studio *self, command_call *call, lf_error *error)
{
    return read_switch(call->arguments[0], &self->view.input.paused, error);
}

bool step_input(studio *self, command_call *call, lf_error *error)
{
    (void)call;
    (void)error;
    self->transport.wanted_steps += self->view.input.paused;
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
