// A microphone's sound on the steady clock, to which its own is resampled. It captures on a thread
// of its own. While the device is missing or stalled the sound is silent, with a warning, and it
// goes on when the device is back.
#pragma once

#include "media/sound/samples.h"

// Whether it could be opened now. Nothing is captured. A name is `default`, that of a PulseAudio
// source, or alsa:DEVICE.
bool lf_microphone_check(const char *name, lf_error *error);

typedef struct lf_microphone lf_microphone;

// Returns at once.
lf_microphone *lf_microphone_open(const char *name, lf_notifier notifier, lf_error *error);

// Warns if much of what was read was missing.
void lf_microphone_close(lf_microphone **microphone);

// Waits for the samples to be captured. `position` counts from the zero of lf_now_ms(), and should
// rise. One thread.
void lf_microphone_read(lf_microphone *microphone, int64_t position, lf_sound_sample *samples,
                        int count);

// Captures no more: reads get what is left, and do not wait. Any thread.
void lf_microphone_stop(lf_microphone *microphone);

// Whether it fails to give sound now, and why. Any thread.
bool lf_microphone_is_lost(lf_microphone *microphone, lf_error *cause);
