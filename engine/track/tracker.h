// Follows instances from frame to frame: gives them ids, keeps them while they fade or leave the
// picture, and holds their regions for a moment after that. It never changes what is found.
//
// An id can be spared, so it must never pass to another instance. Wherever it might, the track goes
// on under a new id.
#pragma once

#include "detect/detectors.h"
#include "track/cuts.h"
#include "track/motion.h"

#define LF_DEFAULT_HOLD 0.3
#define LF_DEFAULT_LEAD 0.2

typedef struct {
    bool disabled;     // every hit is then an instance of its own
    double hold, lead; // seconds
} lf_tracking_options;

typedef struct {
    lf_region region;        // where it was last found or kept
    double time, seen_until; // when that frame begins and ends
    lf_motion motion;
    lf_thumbnail look; // of that region, if instances of its label differ in their looks
} lf_track;

typedef LF_LIST(lf_track) lf_tracks;

typedef enum {
    LF_AT_CUT,
    LF_AT_CROSSING, // another instance is close enough to be confused with it
    LF_AT_CHANGE,   // it suddenly looks different, or has jumped
} lf_break_cause;

// The end of an id, other than by the loss of its instance.
typedef struct {
    int label;
    int64_t id, successor; // the latter is 0 if the track ends too
    lf_break_cause cause;
} lf_break;

typedef LF_LIST(lf_break) lf_breaks;

// All zeros is a fresh one.
typedef struct {
    lf_tracks tracks;
    int64_t counts[LF_ID_SERIES]; // of the ids that were given out
    lf_cut_finder cuts;
    // Of the last frame:
    lf_tracks newcomers; // but none at a cut
    lf_breaks breaks;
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

// Ends all tracks. Ids are not used again.
void lf_tracker_forget(lf_tracker *tracker);

// Gives the tracks the labels of other detectors, and ends those that have none there.
void lf_tracker_relabel(lf_tracker *tracker, const lf_detectors *from, const lf_detectors *to);

// Gives `copy` the same tracks, so that it can go on from the same frame.
bool lf_tracker_copy(lf_tracker *copy, const lf_tracker *tracker, lf_error *error);
void lf_tracker_free(lf_tracker *tracker);

// Follows tracks back in time from their first hits. All zeros is none.
typedef struct {
    lf_tracks tracks;
    lf_cut_finder cuts;
} lf_leads;

// Begins with the newcomers of the tracker's last frame.
bool lf_leads_begin(lf_leads *leads, const lf_tracker *tracker, lf_error *error);

// Takes their motion from the frame after that one, to which the tracker has advanced.
bool lf_leads_take_motion(lf_leads *leads, const lf_tracker *tracker, const lf_timed_frame *next,
                          lf_error *error);

// Call it with the newcomers' own frame, and then with each earlier one. To the regions of those it
// appends the leads. At a cut they end.
bool lf_leads_go_back(lf_leads *leads, const lf_track_request *earlier, lf_regions *regions,
                      lf_error *error);
