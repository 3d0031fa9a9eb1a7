// The studio's input, with what commands have asked of it, and its sound.
#pragma once

#include "studio/playback.h"
#include "studio/studio.h"

typedef struct {
    playback playback; // for the playing thread alone, which waits for it without the lock

    playback incoming;  // opened by a command, or closed; it takes over before the next frame
    double wanted_time; // to seek to, or NaN
    int wanted_steps;   // negative ones go back
    bool muted, sound_is_stale;

    // Of the newest input, for commands. There is no container in `info`.
    lf_source_options source;
    lf_source_info info;

    bool is_new; // the playback's frame has not been processed yet
    double followed_sound_ms;
} transport;

void transport_close(transport *self);

// Takes over an open playback as the next input, or closes it if the setup cannot work on it.
bool transport_switch(studio *owner, playback *opened, lf_error *error);

// Carries out what is asked, and waits a few milliseconds at most for a frame to be due.
bool transport_advance(studio *owner, lf_error *error);

// Whether nothing that was asked is still to come.
bool transport_is_settled(const transport *self);
