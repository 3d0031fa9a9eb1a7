// Plays a file's sound in step with its pictures.
#pragma once

#include "media/sound/soundtrack.h"

#include <SDL.h>

typedef struct {
    char init_error[256]; // why SDL has no sound, or empty
    lf_soundtrack *track;
    lf_sound_edits edits;
    SDL_AudioDeviceID device;
    int64_t next_position; // of the first sample that is not queued yet
    int device_samples;    // the latency between the queue and the speaker
    bool in_sync, waits;
} sound;

// Call this on the program's first thread. The other functions take a `sound` as their context, and
// run on the thread that plays.
void sound_init(sound *self);

bool sound_open(void *context, const lf_input_options *options, const lf_source_info *video,
                const lf_sound_edits *edits, lf_error *error);
void sound_close(void *context);

// Call often, with the time that the picture has reached, or NaN while it is paused. After a seek
// the sound jumps too. A small drift is left to the picture, where the correction goes unnoticed:
// the result is the number of seconds by which the sound is ahead.
double sound_follow(void *context, double seconds);
