// Plays a file's sound in step with its pictures.
#pragma once

#include "media/sound/soundtrack.h"

#include <SDL.h>

typedef struct {
    char absence[256]; // why SDL has no sound, or empty
    lf_soundtrack *track;
    SDL_AudioDeviceID device;
    int64_t next_position; // of the first sample that is not queued yet
    int device_samples;    // that lie between the queue and the speaker
    bool in_step, waits;
} sound;

// On the first thread. The rest take a `sound`, on any one thread.
void sound_init(sound *self);

bool sound_open(void *context, const lf_input_options *options, const lf_source_info *video,
                lf_error *error);
void sound_close(void *context);

// Call often, with the time that the picture has reached, or NaN while it stands. The sound follows
// a jump. A small drift is returned instead, in seconds that the sound is ahead: it is the picture
// that can follow unnoticed.
double sound_follow(void *context, double seconds);
