#include "studio/live_output.h"

#include "cli/messages.h"
#include "media/compat.h"

#include <libavutil/avstring.h>
#include <unistd.h>

enum { TICKS_PER_SECOND = 90000 };

bool live_output_open(live_output *self, lf_sink_options options, const lf_source_info *source,
                      lf_error *error)
{
    *self = (live_output){0};
    av_strlcpy(self->path, options.path, sizeof self->path);
    options.path = self->path;
    options.start = options.duration = 0;
    options.notifier = warnings;
    const lf_source_info live = {.first = source->first,
                                 .time_base = {1, TICKS_PER_SECOND},
                                 .frame_rate = source->frame_rate,
                                 .is_live = true};
    self->sink = lf_sink_open(&options, &live, error);
    self->writer = self->sink ? lf_writer_start(self->sink, error) : NULL;
    if (!self->writer)
        lf_sink_close(&self->sink, LF_OUTPUT_DISCARD, NULL, error);
    return self->writer != NULL;
}

bool live_output_open_recording(live_output *self, lf_sink_options options,
                                const lf_sound_options *sound, lf_error *error)
{
    options.adds_sound = lf_sound_origin_of(sound) != LF_SOUND_NONE;
    if (!live_output_open(self, options, &sound->video, error))
        return false;
    if (!options.adds_sound || (self->sound = lf_sound_writer_start(self->sink, sound, error)))
        return true;
    lf_error later;
    live_output_close(self, &later);
    unlink(self->path);
    return false;
}

bool live_output_send(live_output *self, const AVFrame *frame, const lf_timed_frame *input,
                      bool follows)
{
    AVFrame *copy = frame ? av_frame_clone(frame) : NULL;
    if (!copy && self->frames == 0)
        return true;
    const double time = input->time, duration = input->duration;
    if (self->frames > 0)
        self->seconds +=
            follows && time > self->last_time ? time - self->last_time : self->last_duration;
    self->last_time = time;
    self->last_duration = duration;
    if (copy || self->sound)
        self->length = self->seconds + duration;
    const bool ok = !self->sound || lf_sound_writer_send(self->sound, input, self->seconds);
    if (!copy)
        return ok;
    self->frames++;
    copy->pts = llrint(self->seconds * TICKS_PER_SECOND);
    LF_FRAME_DURATION(copy) = llrint(duration * TICKS_PER_SECOND);
    return lf_writer_send(self->writer, (lf_item){.frame = copy}) && ok;
}

bool live_output_close(live_output *self, lf_error *error)
{
    lf_error later;
    // The studio's frames wait for this.
    if (self->sound)
        lf_sound_writer_stop_capture(self->sound);
    bool written = lf_sound_writer_stop(&self->sound, error);
    written &= lf_writer_stop(&self->writer, error);
    if (self->sink)
        self->left_out = lf_sink_left_out(self->sink);
    return lf_sink_close(&self->sink, written ? LF_OUTPUT_COMPLETE : LF_OUTPUT_DISCARD, NULL,
                         written ? error : &later) &&
           written;
}
