#include "studio/state.h"

#include "cli/messages.h"
#include "core/clock.h"
#include "media/sound/microphone.h"

static const double poll_ms = 5;

// Less than any frame lasts, and more than the rounding of its time.
static const double step_back_seconds = 0.002;

// The picture closes its distance to the sound over about this long.
static const double drift_correction_ms = 1000;

void transport_close(transport *self)
{
    playback_close(&self->playback);
    playback_close(&self->incoming);
    av_frame_free((AVFrame **)&self->info.first);
}

// Templates that do not fit are dropped, unless they hide something.
static bool fit_setup(studio *owner, const lf_format *format, lf_error *error)
{
    studio_setup wanted = owner->setup;
    wanted.settings.format = *format;
    if (studio_change(owner, &wanted, error))
        return true;
    lf_error misfit = *error;
    wanted.settings.detection.templates = (lf_templates){0};
    if (!owner->view.input.serial || studio_hides_hits(owner) ||
        !studio_change(owner, &wanted, error))
        return false;
    studio_announce(owner, "%s; going on without templates", misfit.message);
    return true;
}

static bool adopt(studio *owner, playback *input, lf_error *error)
{
    transport *self = &owner->transport;
    const lf_source_info *info = lf_source_describe(input->source);
    const lf_source_options *part = &input->options;
    AVFrame *first = lf_frame_without_data(info->first, error);
    if (!first || !fit_setup(owner, &info->format, error)) {
        av_frame_free(&first);
        return false;
    }
    input->reopened = false;
    av_frame_free((AVFrame **)&self->info.first);
    self->source = *part;
    self->info = *info;
    self->info.first = first;
    self->info.container = NULL;
    self->wanted_time = NAN;
    self->wanted_steps = 0;
    self->is_new = false;
    self->sound_is_stale = true;
    outputs_stop_recording(owner);

    studio_view *view = &owner->view;
    view->input.serial++;
    view->input.name = part->input.path;
    view->input.source = *part;
    view->input.has_sound = info->has_sound;
    view->input.can_copy = input->can_copy;
    view->review.is_possible = info->is_local_file && !info->is_live && !part->input.data;
    view->input.sightings = (sightings){.start = part->start, .end = input->end};
    show_boxes(owner);
    av_frame_free(&view->picture.source);
    lf_picture_free(&view->picture.filtered);
    return true;
}

bool transport_switch(studio *owner, playback *opened, lf_error *error)
{
    // A wrong name must show at the start, and not when a recording is wanted.
    const char *microphone = owner->view.input.serial ? NULL : owner->options.given->microphone;
    const bool ok =
        (!microphone || lf_microphone_check(microphone, error)) && adopt(owner, opened, error);
    if (ok) {
        FFSWAP(playback, owner->transport.incoming, *opened);
        owner->view.input.paused = false;
    }
    playback_close(opened);
    return ok;
}

static void follow_sound(studio *owner)
{
    transport *self = &owner->transport;
    playback *input = &self->playback;
    const sound_output *sound = &owner->options.sound;
    if (!sound->self)
        return;
    lf_error error;
    if (self->sound_is_stale) {
        sound->close(sound->self);
        if (!self->muted && input->source && self->info.has_sound &&
            !sound->open(sound->self, &input->options.input, lf_source_describe(input->source),
                         &owner->sound_edits, &error))
            studio_announce(owner, "%s", error.message);
        self->sound_is_stale = false;
    }
    const double now = lf_now_ms(), elapsed = now - self->followed_sound_ms;
    // A frame is seen only when it has been filtered and drawn.
    const double lag_ms =
        lf_total_ms(&owner->view.backends[owner->view.picture.backend].meter.typical) +
        owner->drawing_ms;
    const double ahead = sound->follow(sound->self, playback_time(input) - lag_ms / 1000);
    input->clock_ms -= 1000 * ahead * fmin(elapsed / drift_correction_ms, 1);
    self->followed_sound_ms = now;
}

static bool obey(studio *owner, lf_error *error)
{
    transport *self = &owner->transport;
    playback *input = &self->playback;
    if (input->paused != owner->view.input.paused)
        playback_toggle_pause(input);
    // The next seek or step comes only when the last one has been shown.
    if (!input->anchored || input->steps || self->is_new)
        return true;
    const bool steps_back = self->wanted_steps < 0 && isnan(self->wanted_time) && input->frame;
    const double time =
        steps_back ? lf_frame_time(input->frame) - step_back_seconds : self->wanted_time;
    self->wanted_steps += steps_back;
    self->wanted_time = NAN;
    if (!isnan(time)) {
        owner->view.input.time = fmax(time, input->options.start);
        return playback_seek(input, owner->view.input.time, error);
    }
    input->steps = self->wanted_steps > 0 && input->paused;
    self->wanted_steps = input->steps ? self->wanted_steps - 1 : 0;
    return true;
}

static bool take_incoming(transport *self)
{
    if (!self->incoming.source)
        return false;
    FFSWAP(playback, self->playback, self->incoming);
    playback_close(&self->incoming);
    return true;
}

bool transport_advance(studio *owner, lf_error *error)
{
    transport *self = &owner->transport;
    playback *input = &self->playback;
    input_view *view = &owner->view.input;
    // A frame that no backend is ready for waits, so that none is lost.
    if (self->is_new && input->frame) {
        studio_rest(owner);
        take_incoming(self);
        return true;
    }
    if (take_incoming(self))
        return true;
    if (!obey(owner, error))
        studio_announce(owner, "%s", error->message);
    follow_sound(owner);
    lf_unlock(&owner->lock);
    const playback_event event = playback_poll(input, poll_ms, error);
    lf_lock(&owner->lock);
    if (take_incoming(self))
        return true;
    if (event == PLAYBACK_LOST && !view->is_lost)
        say("%s; waiting for it", error->message);
    if (event == PLAYBACK_LOST)
        studio_tell(owner, "%s; waiting for it", error->message);
    view->is_lost = !input->source;
    view->dropped = playback_dropped(input);
    self->is_new = event == PLAYBACK_FRAME;
    owner->quits |= event == PLAYBACK_END;
    return event != PLAYBACK_FAILED && (!input->reopened || adopt(owner, input, error));
}

bool transport_is_settled(const transport *self)
{
    const playback *input = &self->playback;
    const bool waits_for_frame = input->reader && (!input->anchored || input->steps);
    return !self->incoming.source && isnan(self->wanted_time) && !waits_for_frame &&
           (self->wanted_steps == 0 || !input->reader) && !self->is_new;
}
