// The window's input: opening it, waiting for its frames, seeking, and its sound.
#include "window/player.h"

#include "cli/messages.h"
#include "core/clock.h"

static const double poll_ms = 5;

// The picture closes its distance to the sound over about this long.
static const double drift_correction_ms = 1000;

void player_renew_sound(player *self)
{
    sound_close(&self->sound);
    const playback *input = &self->playback;
    lf_error error;
    if (!self->muted && input->source && lf_source_describe(input->source)->has_sound &&
        !sound_open(&self->sound, &input->options.input, lf_source_describe(input->source), &error))
        player_announce(self, "%s", error.message);
}

static void follow_sound(player *self)
{
    const double now = lf_now_ms(), elapsed = now - self->followed_sound_ms;
    // A frame is seen only when it has been filtered and drawn.
    const double lag_ms =
        self->sides[self->active].meter.typical.frame + self->presenting.typical.frame;
    const double ahead = sound_follow(&self->sound, playback_time(&self->playback) - lag_ms / 1000);
    self->playback.clock_ms -= 1000 * ahead * fmin(elapsed / drift_correction_ms, 1);
    self->followed_sound_ms = now;
}

void player_seek(player *self, double seconds)
{
    lf_error error;
    if (!playback_seek(&self->playback, seconds, &error))
        player_tell(self, "%s", error.message);
}

static timeline timeline_of(const playback *input)
{
    const lf_source_info *info = lf_source_describe(input->source);
    const lf_source_options *part = &input->options;
    const double end =
        part->duration > 0 ? fmin(part->start + part->duration, info->duration) : info->duration;
    return (timeline){.start = part->start, .end = info->can_seek && !info->is_still ? end : 0};
}

bool player_adopt_input(player *self, lf_error *error)
{
    const lf_source_info *info = lf_source_describe(self->playback.source);
    self->playback.reopened = false;
    self->boxes.count = 0;
    self->timeline = timeline_of(&self->playback);
    player_stop_recording(self);
    player_renew_sound(self);
    self->recipe.input_version++;
    if (!player_templates_fit(self, &info->format, error)) {
        player_tell(self, "%s", error->message);
        player_remove_templates(self, true);
    }
    picture_close(&self->picture);
    if (!picture_open(&self->picture, info->first, self->hardware.device, self->given->mirror,
                      error))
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

bool player_await_frame(player *self, lf_error *error)
{
    follow_sound(self);
    // Dragging along the bar seeks again only when the last seek has been shown.
    if (!isnan(self->wanted_time) && self->playback.anchored && !self->uncounted) {
        const double last = self->timeline.end - self->playback.frame_duration;
        player_seek(self, fmin(self->wanted_time, last));
        self->wanted_time = NAN;
    }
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
