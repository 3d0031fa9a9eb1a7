#include "studio/playback.h"

#include "core/clock.h"
#include "media/compat.h"
#include "media/write/copy_plan.h"

#include <libavutil/time.h>

// A file loses no frame: further behind than this, the clock gives way instead.
static const double most_late_ms = 100;
static const double reconnect_ms = 500;

// A browser's recordings do not say how long they are, so their packets are read for that.
static double find_end(const playback *self)
{
    const lf_source_info *info = lf_source_describe(self->source);
    if (!info->can_seek || info->is_still)
        return 0;
    if (info->duration > 0 || !info->is_local_file)
        return fmin(lf_part_end(&self->options), info->duration);
    lf_index index = {0};
    lf_error ignored;
    bool ok = lf_index_open(&index, &self->options, info, &ignored);
    while (ok && !index.has_ended)
        ok = lf_index_read_group(&index, &ignored);
    const double end = ok ? (double)index.end_pts * av_q2d(index.time_base) : 0;
    lf_index_close(&index);
    return end;
}

static bool connect(playback *self, lf_error *error)
{
    self->source = lf_source_open(&self->options, error);
    self->end = self->source ? find_end(self) : 0;
    self->can_copy = self->source && lf_copy_check(&self->options, lf_source_describe(self->source),
                                                   &(lf_error){0});
    self->reader = self->source ? lf_reader_start(self->source, error) : NULL;
    self->reopened = self->jumped = self->reader != NULL;
    if (self->reader)
        av_frame_free(&self->frame);
    else
        lf_source_close(&self->source);
    return self->reader != NULL;
}

bool playback_open(playback *self, const lf_source_options *options, lf_error *error)
{
    *self = (playback){.options = *options};
    self->options.max_frames = 0;
    self->options.is_watched = true;
    self->from = options->start;
    return connect(self, error);
}

void playback_close(playback *self)
{
    lf_error ignored;
    lf_reader_stop(&self->reader, &ignored);
    lf_source_close(&self->source);
    av_frame_free(&self->frame);
    av_frame_free(&self->upcoming);
    *self = (playback){0};
}

long playback_dropped(const playback *self)
{
    return self->dropped_earlier + (self->reader ? lf_reader_dropped(self->reader) : 0);
}

static bool jump_to(playback *self, double seconds, lf_error *error)
{
    av_frame_free(&self->upcoming);
    self->anchored = false;
    self->from = seconds;
    self->steps = self->paused;
    self->next_index = seconds > self->options.start ? -1 : 0;
    return lf_reader_stop(&self->reader, error) && lf_source_seek(self->source, seconds, error) &&
           (self->reader = lf_reader_start(self->source, error));
}

static playback_event rest(double ms)
{
    av_usleep((unsigned)(fmax(ms, 0) * 1000));
    return PLAYBACK_WAIT;
}

static playback_event handle_end(playback *self, double timeout_ms, lf_error *error)
{
    const lf_source_info *info = lf_source_describe(self->source);
    // The last frame keeps its sound until it is time to fetch the first one again.
    if (!info->is_live && !self->paused && lf_now_ms() < self->end_ms - most_late_ms)
        return rest(timeout_ms);
    self->dropped_earlier = playback_dropped(self);
    if (!lf_reader_stop(&self->reader, error)) {
        const bool camera = info->is_camera;
        lf_source_close(&self->source);
        return camera ? PLAYBACK_LOST : PLAYBACK_FAILED;
    }
    if (info->is_live)
        return PLAYBACK_END;
    // A still, or the end of a pipe, stays on screen.
    if (!info->can_seek || info->is_still)
        return rest(timeout_ms);
    return jump_to(self, self->options.start, error) ? PLAYBACK_WAIT : PLAYBACK_FAILED;
}

static playback_event present(playback *self, double timeout_ms)
{
    const lf_source_info *info = lf_source_describe(self->source);
    // After a seek, the first frame may have been on screen for long.
    const double now = lf_now_ms(), tick = av_q2d(info->time_base),
                 time = fmax((double)self->upcoming->pts * tick, self->from);
    if (!self->anchored) {
        self->jumped = true;
        self->clock_ms = fmax(now, self->end_ms) - time * 1000;
        self->anchored = true;
    }
    if (self->steps || info->is_live || now > self->clock_ms + time * 1000 + most_late_ms)
        self->clock_ms = now - time * 1000;
    const double due = self->clock_ms + time * 1000;
    rest(fmin(due - now, timeout_ms));
    if (due - now > timeout_ms)
        return PLAYBACK_WAIT;
    av_frame_free(&self->frame);
    FFSWAP(AVFrame *, self->frame, self->upcoming);
    self->frame_index = self->next_index;
    self->next_index += self->next_index >= 0;
    self->frame_time = time;
    self->frame_duration =
        (double)(self->frame->pts + LF_FRAME_DURATION(self->frame)) * tick - time;
    self->end_ms = due + self->frame_duration * 1000;
    self->steps = false;
    return PLAYBACK_FRAME;
}

playback_event playback_poll(playback *self, double timeout_ms, lf_error *error)
{
    if (!self->source && lf_now_ms() >= self->retry_ms) {
        self->retry_ms = lf_now_ms() + reconnect_ms;
        self->anchored = false;
        av_frame_free(&self->upcoming);
        return connect(self, error) ? PLAYBACK_WAIT : PLAYBACK_LOST;
    }
    if (!self->reader || (self->paused && !self->steps && self->frame))
        return rest(timeout_ms);
    if (!self->upcoming) {
        lf_item item;
        const lf_queue_result result = lf_reader_next(self->reader, &item, timeout_ms);
        if (result != LF_QUEUE_ITEM)
            return result == LF_QUEUE_EMPTY ? PLAYBACK_WAIT : handle_end(self, timeout_ms, error);
        self->upcoming = item.frame;
    }
    return present(self, timeout_ms);
}

void playback_toggle_pause(playback *self)
{
    self->paused = !self->paused;
    self->resumed = true;
    self->clock_ms = lf_now_ms() - self->frame_time * 1000;
    self->end_ms = lf_now_ms() + self->frame_duration * 1000;
}

double playback_time(const playback *self)
{
    const double now = lf_now_ms();
    // A screen recording can go without a new frame for long.
    const bool on_time = self->upcoming || now < self->end_ms + 2 * most_late_ms;
    return self->anchored && !self->paused && on_time ? (now - self->clock_ms) / 1000 : NAN;
}

bool playback_seek(playback *self, double seconds, lf_error *error)
{
    // Past the end, the next poll finds no frame and starts over.
    self->frame_time = seconds;
    self->end_ms = 0;
    return jump_to(self, self->frame_time, error);
}
