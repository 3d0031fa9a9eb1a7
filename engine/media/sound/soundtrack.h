// The sound of a local file as one unbroken run of samples, silent wherever the file has none. It
// reads the file by itself, since a player needs sound further ahead than it can hold pictures.
#pragma once

#include "media/read/source.h"
#include "media/sound/samples.h"

typedef struct lf_soundtrack lf_soundtrack;

// `video` is of a source with the same options, whose times the sound shares.
lf_soundtrack *lf_soundtrack_open(const lf_input_options *options, const lf_source_info *video,
                                  lf_error *error);
void lf_soundtrack_close(lf_soundtrack **track);

// `position` counts samples from time 0. What cannot be decoded is silent.
void lf_soundtrack_read(lf_soundtrack *track, int64_t position, lf_sound_sample *samples,
                        int count);

// Whether any that was read could not be decoded.
bool lf_soundtrack_is_damaged(const lf_soundtrack *track);
