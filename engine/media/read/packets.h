// Holds back the packets of sound and subtitles until the video has reached their time, so that
// they can be cut where it ends.
#pragma once

#include "media/read/demuxer.h"

#include <libavutil/fifo.h>

// All zeros is an empty one.
typedef struct {
    AVFifo *waiting;
    size_t bytes;
} lf_held_packets;

// Takes a reference.
bool lf_hold_packet(lf_held_packets *held, const AVPacket *packet, double time, lf_error *error);

// The oldest if it begins before `until`, or if there is no room to hold it; else null. With
// `is_final`, later ones are dropped.
AVPacket *lf_release_packet(lf_held_packets *held, double until, bool is_final);

void lf_held_packets_free(lf_held_packets *held);

// The sound and subtitles that go with a part of a video, wherever its file stores them.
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

// These two move the demuxer, so seek after them.
bool lf_collect_early_subtitles(lf_other_packets *packets, double start, lf_error *error);
// How far before a time reading must begin for its sound, which may be stored before its pictures.
double lf_reach_for_sound(const lf_other_packets *packets, double seconds);

bool lf_other_packets_add(lf_other_packets *packets, AVPacket *packet, lf_error *error);

// As `lf_release_packet`.
AVPacket *lf_other_packets_next(lf_other_packets *packets, double until, bool is_final);

// Whether the file may have more from before that time.
bool lf_other_packets_expected(const lf_other_packets *packets, double until);
