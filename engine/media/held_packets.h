// The packets of the other streams wait until the video has reached their time, so that they can be
// cut where it ends.
#pragma once

#include "core/error.h"

#include <libavcodec/packet.h>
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
