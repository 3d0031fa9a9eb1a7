// The one form of the sound that is played or recorded. Positions count its samples.
#pragma once

#include <libavutil/frame.h>
#include <string.h>

enum { LF_SOUND_RATE = 48000 };

// The filter that converts to it.
#define LF_SOUND_FORMAT "aformat=sample_rates=48000:sample_fmts=s16:channel_layouts=stereo"

typedef struct {
    int16_t left, right;
} lf_sound_sample;

// Copies what a piece that begins at `start` has of the `count` samples from `position` on, and
// returns how many those are.
static inline int lf_copy_samples(const AVFrame *piece, int64_t start, int64_t position,
                                  lf_sound_sample *samples, int count)
{
    const int64_t from = FFMAX(position, start),
                  to = FFMIN(position + count, start + piece->nb_samples);
    if (from >= to)
        return 0;
    memcpy(samples + (from - position), (const lf_sound_sample *)piece->data[0] + (from - start),
           (size_t)(to - from) * sizeof *samples);
    return (int)(to - from);
}
