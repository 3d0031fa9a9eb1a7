// Follows tracks backward in time, from their first hit or from the end of a gap, and gives the
// earlier frames lead regions. A track is followed for as long as it can be seen, and is covered
// for the options' `lead` before that. No lead crosses a scene cut.
#pragma once

#include "track/tracker.h"

// Finds the pixels of an earlier frame. They last until the next call.
typedef struct {
    const AVFrame *(*get)(void *user, const lf_timeline_entry *entry, lf_error *error);
    void *user;
} lf_frame_lookup;

// Gives tracks the motion that the tracker has learnt since they arrived.
void lf_leads_take_motion(lf_tracks *arrivals, const lf_tracker *tracker);

// Adds leads for the arrivals of the entry at `origin` to the unsettled entries before it, and
// empties their list.
bool lf_leads_add(lf_tracks *arrivals, const lf_tracking *tracking, lf_timeline *timeline,
                  int origin, lf_frame_lookup lookup, lf_error *error);

// Settles the entries that no lead can reach from the newest one or from any later one. Call it
// after each new entry.
void lf_leads_settle(lf_timeline *timeline, const lf_tracking_options *options);
