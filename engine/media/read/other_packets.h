// The sound and subtitles that go with a part of a video, wherever its file stores them.
#pragma once

#include "media/held_packets.h"
#include "media/read/demuxer.h"

typedef struct {
    lf_demuxer *demuxer; // null if none are wanted
    double end;          // of the part
    lf_held_packets held;
    lf_held_packets early_subtitles; // stored before `early_until`, and perhaps still on screen
    double early_until;
} lf_other_packets;

lf_other_packets lf_other_packets_of(lf_demuxer *demuxer, double end);
void lf_other_packets_free(lf_other_packets *packets);

// Before a seek. The early subtitles stay.
void lf_other_packets_drop(lf_other_packets *packets);

// These two leave the demuxer anywhere.
bool lf_collect_early_subtitles(lf_other_packets *packets, double start, lf_error *error);
// How far before a time reading must begin for its sound, which may be stored before its pictures.
double lf_reach_for_sound(const lf_other_packets *packets, double seconds);

bool lf_other_packets_add(lf_other_packets *packets, AVPacket *packet, lf_error *error);

// As `lf_release_packet`.
AVPacket *lf_other_packets_next(lf_other_packets *packets, double until, bool is_final);

// Whether the file may have more from before that time.
bool lf_other_packets_expected(const lf_other_packets *packets, double until);
