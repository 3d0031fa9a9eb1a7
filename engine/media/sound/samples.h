// The one form of the sound that is played or recorded. Positions count its samples.
#pragma once

#include "core/memory.h"

#include <libavutil/frame.h>

enum { LF_SOUND_RATE = 48000 };

// The filter that converts to it.
#define LF_SOUND_FORMAT "aformat=sample_rates=48000:sample_fmts=s16:channel_layouts=stereo"

typedef struct {
    int16_t left, right;
} lf_sound_sample;

// Copies what a piece that begins at `start` has of the `count` samples from `position` on, and
// returns how many those are.
int lf_copy_samples(const AVFrame *piece, int64_t start, int64_t position, lf_sound_sample *samples,
                    int count);

// A span of an input whose sound is replaced by silence or by a tone.
typedef struct {
    double start, end; // seconds of the input; either may be infinite
    bool is_bleep;
} lf_sound_edit;

// Where two overlap, the later one in the list is heard.
typedef LF_LIST(lf_sound_edit) lf_sound_edits;

// Changes the samples in place; the first is at `time` of the input. They are floats or integers
// of 16 or 32 bits, planar or not. The fades lie outside a span, so none of its sound is left.
void lf_edit_sound(const lf_sound_edits *edits, AVFrame *sound, double time);
void lf_edit_samples(const lf_sound_edits *edits, lf_sound_sample *samples, int count, double time);
