#include "media/sound/microphone.h"

#include "core/clock.h"
#include "core/memory.h"
#include "core/os/system.h"
#include "core/threads.h"
#include "media/graph.h"
#include "media/sound/sound_device.h"

#include <libavfilter/buffersink.h>
#include <libavutil/time.h>
#include <stdatomic.h>

// In samples. Timestamps that are further than MOST_DRIFT from the sound so far begin it anew.
enum { PIECE = LF_SOUND_RATE / 100, KEPT = 60 * LF_SOUND_RATE, MOST_DRIFT = LF_SOUND_RATE / 16 };
static const AVRational sample_time = {1, LF_SOUND_RATE};

// Stretches the sound to its timestamps, by up to 5%.
static const char resampling[] = "aresample=48000:async=2400:min_hard_comp=10," LF_SOUND_FORMAT;

static const double poll_ms = 10, retry_ms = 500, stall_ms = 2500, closing_ms = 200;

// Opening and stopping lose a little sound, which is not worth a warning.
static const double unremarkable_seconds = 0.5;

struct lf_microphone {
    char *name;
    lf_notifier notifier;
    lf_queue *pieces; // frames whose pts is their position
    pthread_t thread;
    atomic_int owners; // the caller and the thread, which may stay blocked after the close
    atomic_bool stopped;
    _Atomic double last_arrival_ms;

    pthread_mutex_t lock; // of these two
    bool is_lost;
    lf_error cause;

    // The capturing thread's.
    lf_graph resampler;
    int64_t captured_until;

    // The reader's.
    AVFrame *piece;
    int64_t missing;
};

static void free_piece(void *piece)
{
    av_frame_free(piece);
}

static void release(lf_microphone *self)
{
    if (--self->owners > 0)
        return;
    av_frame_free(&self->piece);
    lf_queue_destroy(&self->pieces);
    pthread_mutex_destroy(&self->lock);
    free(self->name);
    free(self);
}

static void note_loss(lf_microphone *self, const lf_error *cause)
{
    pthread_mutex_lock(&self->lock);
    if (!self->is_lost && !self->stopped) {
        lf_warn(self->notifier, "%s; the picture goes on without sound", cause->message);
        self->cause = *cause;
        self->is_lost = true;
    }
    pthread_mutex_unlock(&self->lock);
}

static void note_arrival(lf_microphone *self, const lf_sound_device *device)
{
    self->last_arrival_ms = lf_now_ms();
    pthread_mutex_lock(&self->lock);
    if (self->is_lost && !self->stopped) {
        lf_warn(self->notifier, "the sound is back, from the microphone %s", device->name);
        self->is_lost = false;
    }
    pthread_mutex_unlock(&self->lock);
}

bool lf_microphone_is_lost(lf_microphone *microphone, lf_error *cause)
{
    pthread_mutex_lock(&microphone->lock);
    const bool is_lost = microphone->is_lost;
    if (is_lost)
        *cause = microphone->cause;
    pthread_mutex_unlock(&microphone->lock);
    return is_lost;
}

static bool resample(lf_microphone *self, AVFrame *captured, lf_error *error)
{
    lf_graph *graph = &self->resampler;
    const int64_t stamped = av_rescale_q(captured->pts, AV_TIME_BASE_Q, sample_time);
    if (!graph->graph || llabs(stamped - self->captured_until) > MOST_DRIFT) {
        if (!lf_graph_open(graph, resampling, captured, AV_TIME_BASE_Q, error))
            return false;
        av_buffersink_set_frame_size(graph->output, PIECE);
        self->captured_until = stamped;
    }
    bool ok = lf_graph_send(graph, captured, error);
    for (AVFrame *piece; ok && (ok = lf_graph_receive(graph, &piece, error)) && piece;) {
        piece->pts = self->captured_until;
        self->captured_until += piece->nb_samples;
        lf_queue_push_newest(self->pieces, &piece);
    }
    return ok;
}

// True when it is told to stop.
static bool capture(lf_microphone *self, lf_error *error)
{
    lf_sound_device device;
    bool ok = lf_sound_device_open(&device, self->name, error);
    while (ok && !self->stopped) {
        AVFrame *captured = lf_sound_device_read(&device, error);
        ok = captured && resample(self, captured, error);
        if (ok)
            note_arrival(self, &device);
        av_frame_free(&captured);
    }
    lf_graph_close(&self->resampler);
    lf_sound_device_close(&device);
    return ok;
}

static void *keep_capturing(void *argument)
{
    lf_microphone *self = argument;
    for (lf_error cause; !self->stopped && !capture(self, &cause);) {
        note_loss(self, &cause);
        for (double waited = 0; waited < retry_ms && !self->stopped; waited += poll_ms)
            av_usleep((unsigned)(1000 * poll_ms));
    }
    release(self);
    return NULL;
}

lf_microphone *lf_microphone_open(const char *name, lf_notifier notifier, lf_error *error)
{
    lf_microphone *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->notifier = notifier;
    self->last_arrival_ms = lf_now_ms();
    self->owners = 2;
    pthread_mutex_init(&self->lock, NULL);
    if (((self->name = strdup(name)) || lf_fail_memory(error)) &&
        (self->pieces = lf_queue_create(KEPT / PIECE, sizeof(AVFrame *), free_piece, error)) &&
        lf_start_thread(&self->thread, keep_capturing, self, error))
        return self;
    self->owners = 1;
    release(self);
    return NULL;
}

void lf_microphone_stop(lf_microphone *microphone)
{
    // With the lock, no warning comes after this.
    pthread_mutex_lock(&microphone->lock);
    microphone->stopped = true;
    pthread_mutex_unlock(&microphone->lock);
    lf_queue_close(microphone->pieces);
}

void lf_microphone_close(lf_microphone **microphone)
{
    lf_microphone *self = *microphone;
    if (!self)
        return;
    lf_microphone_stop(self);
    const double missing = (double)self->missing / LF_SOUND_RATE;
    if (missing > unremarkable_seconds)
        lf_warn(self->notifier, "the microphone gave no sound for %.1f s in all", missing);
    // Nothing can interrupt libavdevice's wait for a device that has stalled.
    lf_join_or_detach(self->thread, closing_ms);
    release(self);
    *microphone = NULL;
}

// False if none is to be expected.
static bool take_piece(lf_microphone *self)
{
    av_frame_free(&self->piece);
    for (lf_error cause;;) {
        const bool is_lost = lf_microphone_is_lost(self, &cause);
        const lf_queue_result result =
            lf_queue_pop(self->pieces, &self->piece, is_lost ? 0 : poll_ms);
        if (result != LF_QUEUE_EMPTY || is_lost)
            return result == LF_QUEUE_ITEM;
        if (lf_now_ms() > self->last_arrival_ms + stall_ms) {
            (void)lf_fail(&cause, "the microphone %s sends nothing", self->name);
            note_loss(self, &cause);
        }
    }
}

void lf_microphone_read(lf_microphone *microphone, int64_t position, lf_sound_sample *samples,
                        int count)
{
    memset(samples, 0, (size_t)count * sizeof *samples);
    int copied = 0;
    // A picture whose clock is far ahead must not be waited for.
    bool goes_on = (double)position * 1000 / LF_SOUND_RATE < lf_now_ms() + stall_ms;
    while (goes_on) {
        const AVFrame *piece = microphone->piece;
        if (piece)
            copied += lf_copy_samples(piece, piece->pts, position, samples, count);
        goes_on =
            (!piece || piece->pts + piece->nb_samples < position + count) && take_piece(microphone);
    }
    microphone->missing += FFMAX(count - copied, 0);
}
