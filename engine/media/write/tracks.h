// Carries everything but the video from input to output: sound, subtitles, chapters and tags.
#pragma once

#include "media/write/metadata.h"
#include "media/write/muxer.h"
#include "media/write/sink.h"

typedef struct lf_tracks lf_tracks;

// Adds the streams that the options ask for to the muxer, and those that it cannot carry to
// `losses`. A source without a container has no such streams.
lf_tracks *lf_tracks_create(const lf_source_info *source, lf_muxer *muxer,
                            const lf_sink_options *options, lf_losses *losses, lf_error *error);
void lf_tracks_destroy(lf_tracks **tracks);

// The parts that the source has, and that the options leave out.
lf_parts lf_tracks_left_out(const lf_tracks *tracks);

// One more track, for sound that does not come from the source's packets.
bool lf_tracks_add_sound(lf_tracks *tracks, lf_muxer *muxer, lf_error *error);
bool lf_tracks_write_sound(lf_tracks *tracks, int64_t position, const lf_sound_sample *samples,
                           int count, lf_error *error);

bool lf_tracks_write(lf_tracks *tracks, AVPacket *packet, lf_error *error);
bool lf_tracks_finish(lf_tracks *tracks, lf_notifier notifier, lf_error *error);
