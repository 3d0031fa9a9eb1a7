// Follows instances from frame to frame: gives them ids, keeps them while they fade or leave the
// picture, and holds their regions for a moment after that. It never changes what is found.
//
// An id can be spared, so it must never pass to another instance. Wherever it might, the track goes
// on under a new id.
#pragma once

#include "track/track.h"

// All zeros is a fresh one.
typedef struct {
    lf_tracks tracks;
    int64_t counts[LF_ID_SERIES]; // of the ids that were given out
    lf_tracks arrivals; // those that the last frame showed for the first time, or after a gap
} lf_tracker;

// The entry comes with the frame's hits, misses and transition. The hits get their ids, the kept
// and the held regions are appended to them, and its breaks are filled in. See lf_lazy_frame for
// `known`.
bool lf_tracker_advance(lf_tracker *tracker, const lf_tracking *tracking, lf_timeline_entry *entry,
                        lf_frame_lookup lookup, lf_measurements *known, lf_error *error);

// Ends all tracks. Ids are not used again.
static inline void lf_tracker_forget(lf_tracker *tracker)
{
    tracker->tracks.count = 0;
}

// Gives the tracks the labels of other detectors, and ends those that have none there.
void lf_tracker_relabel(lf_tracker *tracker, const lf_detectors *from, const lf_detectors *to);

// Gives `copy` the same tracks, so that it can go on from the same frame.
bool lf_tracker_copy(lf_tracker *copy, const lf_tracker *tracker, lf_error *error);
void lf_tracker_free(lf_tracker *tracker);
