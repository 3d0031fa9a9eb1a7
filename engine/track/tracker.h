// Follows instances from frame to frame: gives them ids, keeps them while they fade or leave the
// picture, and holds their regions for a moment after that. It never changes what is found.
#pragma once

#include "detect/detectors.h"

#define LF_DEFAULT_HOLD 0.3
#define LF_DEFAULT_LEAD 0.2

typedef struct {
    bool disabled;     // every hit is then an instance of its own
    double hold, lead; // seconds
} lf_tracking_options;

typedef struct {
    lf_region region;        // where it was last found or kept
    double time, seen_until; // when that frame begins and ends
    lf_point velocity;       // in pixels a second
} lf_track;

typedef LF_LIST(lf_track) lf_tracks;

// All zeros is a fresh one.
typedef struct {
    lf_tracks tracks;
    int64_t last_id;
    lf_tracks newcomers; // of the last frame
} lf_tracker;

typedef struct {
    lf_timed_frame frame;
    lf_detectors *detectors;
    const lf_search_options *search;
    const lf_tracking_options *options;
} lf_track_request;

// Replaces `regions` by the hits, with their ids, and after them the kept and the held regions.
bool lf_tracker_advance(lf_tracker *tracker, const lf_track_request *now, const lf_regions *hits,
                        lf_regions *regions, lf_error *error);

// Takes the newcomers one frame back in time, and appends them to that frame's regions as leads.
bool lf_tracker_lead(lf_tracker *tracker, const lf_track_request *earlier, lf_regions *regions,
                     lf_error *error);

// Ends the tracks of this label and all later ones. Ids are not used again.
void lf_tracker_forget(lf_tracker *tracker, int first_label);

// Gives `copy` the same tracks, so that it can go on from the same frame.
bool lf_tracker_copy(lf_tracker *copy, const lf_tracker *tracker, lf_error *error);
void lf_tracker_free(lf_tracker *tracker);
