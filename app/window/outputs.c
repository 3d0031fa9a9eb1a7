// Where the window's filtered frames go besides the screen: a picture, a recording, a camera.
#include "window/player.h"

#include "cli/messages.h"

#include <unistd.h>

bool player_wants_output(const player *self)
{
    return self->pictures_wanted > 0 || self->recording.sink || self->camera.sink;
}

static void save_picture(player *self, const AVFrame *output)
{
    char path[PATH_MAX];
    unused_name(path, "lumafuse", "png");
    lf_error error;
    if (lf_save_image(output, path, &error))
        player_announce(self, "saved %s", path);
    else
        player_announce(self, "%s", error.message);
}

bool player_stop_recording(player *self)
{
    feed *recording = &self->recording;
    if (!recording->sink)
        return true;
    lf_error error;
    const bool ok = feed_close(recording, &error);
    if (recording->frames == 0) {
        unlink(recording->path);
        player_announce(self, "nothing was recorded");
    } else if (ok) {
        player_announce(self, "recorded %.1f s to %s",
                        recording->seconds + recording->last_duration, recording->path);
    } else {
        player_announce(self, "%s; the recording ends there", error.message);
    }
    return ok;
}

void player_toggle_recording(player *self)
{
    if (self->recording.sink || !self->playback.source) {
        player_stop_recording(self);
        return;
    }
    // Matroska plays up to wherever it is cut off.
    char path[PATH_MAX];
    unused_name(path, "lumafuse", "mkv");
    lf_sink_options wanted = self->given->sink;
    wanted.path = path;
    wanted.mode = LF_OUTPUT_DIRECT;
    wanted.encoder.holds_nothing_back = true;
    wanted.notifier = warnings;
    lf_error error;
    if (feed_open(&self->recording, wanted, lf_source_describe(self->playback.source), &error))
        player_announce(self, "recording to %s", path);
    else
        player_announce(self, "%s", error.message);
    self->unprocessed = true;
}

bool player_pass_on(player *self, const AVFrame *output, bool follows, lf_error *error)
{
    for (; self->pictures_wanted > 0; self->pictures_wanted--)
        save_picture(self, output);
    // The missing filter may be the one that hides something.
    if (self->lacks_filter)
        return true;
    const double time = self->playback.frame_time, duration = self->playback.frame_duration;
    feed *recording = &self->recording;
    if (recording->sink && (self->uncounted || recording->frames == 0) &&
        !feed_send(recording, output, time, duration, follows && !self->playback.resumed))
        player_stop_recording(self);
    self->playback.resumed &= !self->uncounted;
    // A camera gets a standing picture again, or its viewers would give it up.
    return !self->camera.sink || feed_send(&self->camera, output, time, duration, false) ||
           feed_close(&self->camera, error);
}
