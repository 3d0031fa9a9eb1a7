#include "media/write/writer.h"

#include "core/memory.h"
#include "core/threads.h"
#include "media/camera/camera.h"
#include "media/sound/microphone.h"
#include "media/sound/soundtrack.h"

enum { QUEUE_LENGTH = 6 };

struct lf_writer {
    lf_sink *sink;
    lf_queue *items;
    pthread_t thread;
    bool failed;
    lf_error error;
};

static void *write_all(void *argument)
{
    lf_writer *self = argument;
    lf_item next;
    while (!self->failed && lf_queue_pop(self->items, &next, -1) == LF_QUEUE_ITEM) {
        self->failed = next.frame ? !lf_sink_write_frame(self->sink, next.frame, &self->error)
                                  : !lf_sink_write_packet(self->sink, next.packet, &self->error);
        lf_item_free(&next);
    }
    lf_queue_close(self->items);
    return NULL;
}

lf_writer *lf_writer_start(lf_sink *sink, lf_error *error)
{
    lf_writer *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->sink = sink;
    self->items = lf_queue_create(QUEUE_LENGTH, sizeof(lf_item), lf_item_free, error);
    if (self->items && lf_start_thread(&self->thread, write_all, self, error))
        return self;
    lf_queue_destroy(&self->items);
    free(self);
    return NULL;
}

bool lf_writer_send(lf_writer *writer, lf_item item)
{
    return lf_queue_push(writer->items, &item);
}

void lf_writer_finish(lf_writer *writer)
{
    lf_queue_close(writer->items);
    pthread_join(writer->thread, NULL);
}

bool lf_writer_stop(lf_writer **writer, lf_error *error)
{
    lf_writer *self = *writer;
    if (!self)
        return true;
    lf_writer_finish(self);
    const bool ok = !self->failed;
    if (!ok)
        *error = self->error;
    lf_queue_destroy(&self->items);
    free(self);
    *writer = NULL;
    return ok;
}

// Enough for some minutes of frames.
enum { SPAN_QUEUE_LENGTH = 1 << 14 };

// In samples. A smaller change than LEAST_JUMP in the input's time is rounding.
enum { PIECE = 2048, LEAST_JUMP = LF_SOUND_RATE / 200 };

// Where a frame is, in samples.
typedef struct {
    int64_t start, end; // in the output
    int64_t offset;     // from there to the position in the soundtrack or the microphone
    double epoch;       // seconds from that position to the input's time
} span;

struct lf_sound_writer {
    lf_sound_options options;
    lf_sink *sink;
    lf_queue *spans;
    pthread_t thread;
    lf_microphone *microphone;
    lf_soundtrack *track;
    atomic_bool lacks_track;
    lf_error track_error; // set before `lacks_track`
    int64_t written, offset;
    double epoch;
    bool failed;
    lf_error error;
};

lf_sound_origin lf_sound_origin_of(const lf_sound_options *options)
{
    return options->is_left_out                                ? LF_SOUND_NONE
           : options->video.has_sound                          ? LF_SOUND_FILE
           : options->microphone && options->video.is_captured ? LF_SOUND_MICROPHONE
                                                               : LF_SOUND_NONE;
}

static bool open_microphone(lf_sound_writer *self, lf_error *error)
{
    const lf_sound_options *options = &self->options;
    if (isnan(options->video.captured_ms))
        return lf_fail(error, "this input does not say when it captured its frames, so a "
                              "microphone cannot be kept in step with it");
    self->microphone = lf_microphone_open(options->microphone, options->notifier, error);
    return self->microphone != NULL;
}

static void open_track(lf_sound_writer *self)
{
    const lf_sound_options *options = &self->options;
    self->track = lf_soundtrack_open(&options->input, &options->video, &self->track_error);
    self->lacks_track = !self->track;
    if (!self->track)
        lf_warn(options->notifier, "%s; the picture goes on without sound",
                self->track_error.message);
}

static void edit(const lf_sound_writer *self, lf_sound_sample *samples, int count)
{
    lf_edit_samples(&self->options.edits, samples, count,
                    (double)(self->written + self->offset) / LF_SOUND_RATE + self->epoch);
}

static bool write_until(lf_sound_writer *self, int64_t end)
{
    while (self->written < end) {
        lf_sound_sample samples[PIECE] = {0};
        const int count = (int)FFMIN(end - self->written, PIECE);
        if (self->microphone)
            lf_microphone_read(self->microphone, self->written + self->offset, samples, count);
        else if (self->track)
            lf_soundtrack_read(self->track, self->written + self->offset, samples, count);
        edit(self, samples, count);
        if (!lf_sink_write_sound(self->sink, self->written, samples, count, &self->error))
            return false;
        self->written += count;
    }
    return true;
}

static bool write_span(lf_sound_writer *self, const span *frame)
{
    // The gap that dropped frames leave belongs to the frame before it, if there is one.
    if (self->written > 0 && !write_until(self, frame->start))
        return false;
    if (self->written == 0 || llabs(frame->offset - self->offset) >= LEAST_JUMP)
        self->offset = frame->offset;
    self->epoch = frame->epoch;
    return write_until(self, frame->end);
}

static void *write_all_sound(void *argument)
{
    lf_sound_writer *self = argument;
    if (!self->microphone)
        open_track(self);
    for (span next; !self->failed && lf_queue_pop(self->spans, &next, -1) == LF_QUEUE_ITEM;)
        self->failed = !write_span(self, &next);
    lf_queue_close(self->spans);
    if (self->track && lf_soundtrack_is_damaged(self->track))
        lf_warn(self->options.notifier,
                "some of the sound of %s could not be decoded, and is silent",
                self->options.input.path);
    return NULL;
}

static void destroy_sound_writer(lf_sound_writer *self)
{
    lf_microphone_close(&self->microphone);
    lf_soundtrack_close(&self->track);
    lf_queue_destroy(&self->spans);
    free(self);
}

static void discard_span(void *unused)
{
    (void)unused;
}

lf_sound_writer *lf_sound_writer_start(lf_sink *sink, const lf_sound_options *options,
                                       lf_error *error)
{
    lf_sound_writer *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->options = *options;
    self->sink = sink;
    if ((self->spans = lf_queue_create(SPAN_QUEUE_LENGTH, sizeof(span), discard_span, error)) &&
        (lf_sound_origin_of(options) != LF_SOUND_MICROPHONE || open_microphone(self, error)) &&
        lf_start_thread(&self->thread, write_all_sound, self, error))
        return self;
    destroy_sound_writer(self);
    return NULL;
}

// In seconds. It is worked out for each frame, since the wall clock that a screen uses may have
// been set, or the machine suspended, since the first.
static double capture_time_of(const lf_source_info *video, double time)
{
    const double ms = lf_capture_time(video->origin + llrint(time * AV_TIME_BASE));
    return isnan(ms) ? video->captured_ms / 1000 + time : ms / 1000;
}

bool lf_sound_writer_send(lf_sound_writer *writer, const lf_timed_frame *frame, double seconds)
{
    const double time =
        writer->microphone ? capture_time_of(&writer->options.video, frame->time) : frame->time;
    span next = {.start = llrint(seconds * LF_SOUND_RATE),
                 .end = llrint((seconds + frame->duration) * LF_SOUND_RATE),
                 .offset = llrint((time - seconds) * LF_SOUND_RATE),
                 .epoch = frame->time - time};
    return lf_queue_push(writer->spans, &next);
}

bool lf_sound_writer_is_lost(lf_sound_writer *writer, lf_error *cause)
{
    if (writer->microphone)
        return lf_microphone_is_lost(writer->microphone, cause);
    if (!writer->lacks_track)
        return false;
    *cause = writer->track_error;
    return true;
}

void lf_sound_writer_stop_capture(lf_sound_writer *writer)
{
    if (writer->microphone)
        lf_microphone_stop(writer->microphone);
}

void lf_sound_writer_finish(lf_sound_writer *writer)
{
    lf_queue_close(writer->spans);
    pthread_join(writer->thread, NULL);
}

bool lf_sound_writer_stop(lf_sound_writer **writer, lf_error *error)
{
    lf_sound_writer *self = *writer;
    if (!self)
        return true;
    lf_sound_writer_finish(self);
    const bool ok = !self->failed;
    if (!ok)
        *error = self->error;
    destroy_sound_writer(self);
    *writer = NULL;
    return ok;
}
