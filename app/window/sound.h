// Plays a file's sound in step with its pictures, from the thread that shows them.
#pragma once

#include "media/soundtrack.h"

#include <SDL.h>

// All zeros is a closed one.
typedef struct {
    lf_soundtrack *track;
    SDL_AudioDeviceID device;
    int64_t next_position; // of the first sample that is not queued yet
    int device_samples;    // that lie between the queue and the speaker
    bool in_step, waits;
} sound;

bool sound_open(sound *self, const lf_input_options *options, const lf_source_info *video,
                lf_error *error);
void sound_close(sound *self);

// Call often, with the time that the picture has reached, or NaN while it stands. The sound follows
// a jump. A small drift is returned instead, in seconds that the sound is ahead: it is the picture
// that can follow unnoticed.
double sound_follow(sound *self, double seconds);
