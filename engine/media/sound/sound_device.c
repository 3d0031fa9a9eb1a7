#include "media/sound/sound_device.h"

#include "core/clock.h"
#include "media/camera/camera.h"
#include "media/sound/samples.h"

#include <libavdevice/avdevice.h>
#include <libavutil/avstring.h>

// PulseAudio's own choice may be two seconds.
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

static bool find_source(lf_sound_device *self, const AVInputFormat *pulse, const char *name,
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

static int open_channels(lf_sound_device *self, const AVInputFormat *format, int channels)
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

bool lf_sound_device_open(lf_sound_device *device, const char *name, lf_error *error)
{
    *device = (lf_sound_device){.checked_ms = alsa_device(name) ? INFINITY : lf_now_ms()};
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

void lf_sound_device_close(lf_sound_device *device)
{
    avformat_close_input(&device->container);
    lf_held_packets_free(&device->unchecked);
}

bool lf_sound_device_check(const char *name, lf_error *error)
{
    lf_sound_device device = {0};
    const AVInputFormat *format = find_format(name, error);
    // ALSA does not list every name that it takes, but it captures only from the first read on.
    const bool ok = format && (alsa_device(name) ? lf_sound_device_open(&device, name, error)
                                                 : find_source(&device, format, name, error));
    lf_sound_device_close(&device);
    return ok;
}

// When a source goes, PulseAudio moves its readers to another without telling libavdevice. So a
// packet is held until its source has been seen in the list after it was read.
static bool read_into_hold(lf_sound_device *self, lf_error *error)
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
        is_present = lf_sound_device_check(self->name, &ignored);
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

AVFrame *lf_sound_device_read(lf_sound_device *device, lf_error *error)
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
