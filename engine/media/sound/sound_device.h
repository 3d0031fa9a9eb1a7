// A source of PulseAudio or a device of ALSA, through libavdevice. Its name is `default`, the
// source's, or alsa:DEVICE. Every call may block for as long as the sound server does.
#pragma once

#include "media/held_packets.h"

#include <libavformat/avformat.h>

// All zeros is a closed one.
typedef struct {
    AVFormatContext *container;
    char name[256];            // with `default` resolved
    lf_held_packets unchecked; // read since `checked_ms`
    double checked_ms; // when the source was last seen; infinite for ALSA, which replaces none
} lf_sound_device;

// Whether it could be opened now. Nothing is captured.
bool lf_sound_device_check(const char *name, lf_error *error);

bool lf_sound_device_open(lf_sound_device *device, const char *name, lf_error *error);
void lf_sound_device_close(lf_sound_device *device);

// The next samples, which the caller frees. Their pts is the time of capture, in microseconds on
// the clock of lf_now_ms().
AVFrame *lf_sound_device_read(lf_sound_device *device, lf_error *error);
