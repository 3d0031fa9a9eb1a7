#include "media/sound/microphone.h"

#include "core/clock.h"
#include "core/memory.h"
#include "core/os/system.h"
#include "core/threads.h"
#include "media/camera/camera.h"
#include "media/graph.h"
#include "media/read/packets.h"

#include <libavdevice/avdevice.h>
#include <libavfilter/buffersink.h>
#include <libavutil/avstring.h>
#include <libavutil/time.h>
#include <stdatomic.h>

// A source of PulseAudio or a device of ALSA, through libavdevice. Every call on it may block for
// as long as the sound server does. All zeros is a closed one.
typedef struct {
    AVFormatContext *container;
    char name[256];            // with `default` resolved
    lf_held_packets unchecked; // read since `checked_ms`
    double checked_ms; // when the source was last seen; infinite for ALSA, which replaces none
} sound_device;

// Left to itself, PulseAudio may deliver two seconds at a time.
enum { FRAGMENT_BYTES = LF_SOUND_RATE / 50 * sizeof(lf_sound_sample) };

static const double check_interval_ms = 100;

// Null for a name of PulseAudio's.
static const char *alsa_device(const char *name)
{
    const char *device = NULL;
    av_strstart(name, "alsa:", &device);
    return device;
}

static const AVInputFormat *find_format(const char *name, lf_error *error)
{
    const char *driver = alsa_device(name) ? "alsa" : "pulse";
    avdevice_register_all();
    const AVInputFormat *format = av_find_input_format(driver);
    if (!format)
        (void)lf_fail(error, "cannot use the microphone %s: this FFmpeg was built without %s", name,
                      driver);
    return format;
}

static bool find_source(sound_device *self, const AVInputFormat *pulse, const char *name,
                        lf_error *error)
{
    AVDeviceInfoList *sources = NULL;
    if (avdevice_list_input_sources(pulse, NULL, NULL, &sources) < 0)
        return lf_fail(error,
                       "cannot use the microphone %s: no PulseAudio or PipeWire server offers "
                       "one; alsa:DEVICE needs none",
                       name);
    char known[2048] = "";
    bool found = false;
    for (int i = 0; !found && i < sources->nb_devices; i++) {
        const char *source = sources->devices[i]->device_name;
        av_strlcatf(known, sizeof known, "%s%s", i ? ", " : "", source);
        found = strcmp(name, "default") ? strcmp(name, source) == 0 : i == sources->default_device;
        if (found)
            av_strlcpy(self->name, source, sizeof self->name);
    }
    avdevice_free_list_devices(&sources);
    return found || lf_fail(error, "there is no microphone '%s'; PulseAudio has %s", name,
                            known[0] ? known : "none");
}

static int open_channels(sound_device *self, const AVInputFormat *format, int channels)
{
    const char *alsa = alsa_device(self->name);
    AVDictionary *settings = NULL;
    av_dict_set_int(&settings, "sample_rate", LF_SOUND_RATE, 0);
    // PulseAudio's input and ALSA's up to FFmpeg 8 read the first, and later ALSA's the second.
    av_dict_set_int(&settings, "channels", channels, 0);
    av_dict_set(&settings, "ch_layout", channels == 1 ? "mono" : "stereo", 0);
    av_dict_set_int(&settings, "fragment_size", FRAGMENT_BYTES, 0);
    av_dict_set(&settings, "name", "lumafuse", 0);
    const int status =
        avformat_open_input(&self->container, alsa ? alsa : self->name, format, &settings);
    av_dict_free(&settings);
    return status;
}

static bool open_device(sound_device *device, const char *name, lf_error *error)
{
    *device = (sound_device){.checked_ms = alsa_device(name) ? INFINITY : lf_now_ms()};
    av_strlcpy(device->name, name, sizeof device->name);
    const AVInputFormat *format = find_format(name, error);
    if (!format || (!alsa_device(name) && !find_source(device, format, name, error)))
        return false;
    // ALSA's hw: devices convert nothing, and many have one channel.
    return open_channels(device, format, 2) >= 0 || open_channels(device, format, 1) >= 0 ||
           lf_fail(error, "cannot open the microphone %s%s", device->name,
                   alsa_device(name) ? ": it is missing or busy; 'arecord -L' lists the devices"
                                     : "");
}

static void close_device(sound_device *device)
{
    avformat_close_input(&device->container);
    lf_held_packets_free(&device->unchecked);
}

bool lf_microphone_check(const char *name, lf_error *error)
{
    sound_device device = {0};
    const AVInputFormat *format = find_format(name, error);
    // ALSA does not list every name that it takes, but it captures only from the first read on.
    const bool ok = format && (alsa_device(name) ? open_device(&device, name, error)
                                                 : find_source(&device, format, name, error));
    close_device(&device);
    return ok;
}

// When a source goes, PulseAudio moves its readers to another without telling libavdevice. So a
// packet is held until its source has been seen in the list after it was read.
static bool read_into_hold(sound_device *self, lf_error *error)
{
    AVPacket *packet = av_packet_alloc();
    if (!packet)
        return lf_fail_memory(error);
    bool is_present = av_read_frame(self->container, packet) >= 0;
    const bool ok = !is_present || lf_hold_packet(&self->unchecked, packet, lf_now_ms(), error);
    av_packet_free(&packet);
    const double now = lf_now_ms();
    if (is_present && now >= self->checked_ms + check_interval_ms) {
        lf_error ignored;
        is_present = lf_microphone_check(self->name, &ignored);
        self->checked_ms = is_present ? now : self->checked_ms;
    }
    return ok && (is_present || lf_fail(error, "the microphone %s has gone", self->name));
}

// Both of libavdevice's inputs give 16 bits in the machine's order.
static AVFrame *frame_of(const AVPacket *packet, const AVCodecParameters *stream)
{
    AVFrame *frame = av_frame_alloc();
    if (!frame)
        return NULL;
    const int channels = stream->ch_layout.nb_channels;
    frame->format = AV_SAMPLE_FMT_S16;
    frame->sample_rate = stream->sample_rate;
    frame->nb_samples = packet->size / (channels * (int)sizeof(int16_t));
    av_channel_layout_default(&frame->ch_layout, channels);
    if (av_frame_get_buffer(frame, 0) < 0)
        av_frame_free(&frame);
    else
        memcpy(frame->data[0], packet->data,
               (size_t)(frame->nb_samples * channels) * sizeof(int16_t));
    return frame;
}

// The next samples, which the caller frees. Their pts is the time of capture, in microseconds on
// the clock of lf_now_ms().
static AVFrame *read_device(sound_device *device, lf_error *error)
{
    AVPacket *packet = NULL;
    double captured_ms = NAN;
    do {
        av_packet_free(&packet);
        while (!(packet = lf_release_packet(&device->unchecked, device->checked_ms, false)))
            if (!read_into_hold(device, error))
                return NULL;
        captured_ms = lf_capture_time(packet->pts);
    } while (isnan(captured_ms));
    AVFrame *frame = frame_of(packet, device->container->streams[0]->codecpar);
    if (frame)
        frame->pts = llrint(1000 * captured_ms);
    else
        (void)lf_fail_memory(error);
    av_packet_free(&packet);
    return frame;
}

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

static void note_arrival(lf_microphone *self, const sound_device *device)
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
    sound_device device;
    bool ok = open_device(&device, self->name, error);
    while (ok && !self->stopped) {
        AVFrame *captured = read_device(&device, error);
        ok = captured && resample(self, captured, error);
        if (ok)
            note_arrival(self, &device);
        av_frame_free(&captured);
    }
    lf_graph_close(&self->resampler);
    close_device(&device);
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
