// Keeps a video's latest packets, so that a second decoder can take over where the first one fails,
// with no frame lost or doubled. Timestamps may be missing or repeated, so frames are counted
// instead, from the anchor: the last keyframe that came out. A packet's number travels to its frame
// (see lf_number_packet).
#pragma once

#include "core/memory.h"

#include <libavcodec/packet.h>

// All zeros is an empty one.
typedef struct {
    LF_LIST(AVPacket *) packets; // the last is null once the video has ended
    int64_t dropped;             // from the front; the first packet of all has the number 1
    int next;                    // for the decoder
    size_t bytes;
    int64_t anchor; // its packet's number, or 0 before the first
    int64_t frames; // that have come out since then, with it; after a rewind, those to skip
    bool awaits_anchor;
} lf_replay;

// It can be used again.
void lf_replay_free(lf_replay *replay);

// Takes a reference. Null ends the video.
bool lf_replay_add(lf_replay *replay, const AVPacket *packet, lf_error *error);

static inline bool lf_replay_has_next(const lf_replay *replay)
{
    return replay->next < replay->packets.count;
}

// Null is the end of the video.
AVPacket *lf_replay_next(lf_replay *replay, int64_t *number);

// For each frame of the first decoder that is used. It forgets the packets that are not needed.
bool lf_replay_count(lf_replay *replay, int64_t number, lf_error *error);

// For the second decoder.
void lf_replay_rewind(lf_replay *replay);

// Whether its next frame was used already. If so, lf_replay_skip must hear of it.
static inline bool lf_replay_is_behind(const lf_replay *replay)
{
    return replay->frames > 0;
}

// False for a frame of a packet that the first decoder never got: the two disagree.
bool lf_replay_skip(lf_replay *replay, int64_t number);
