// Follows tracks backward in time, from their first hit or from the end of a gap, and gives the
// earlier frames lead regions. A track is followed for as long as it can be seen, and is covered
// for the options' `lead` before that. No lead crosses a scene cut.
#pragma once

#include "track/tracker.h"

// All zeros is a fresh one.
typedef struct {
    lf_tracks arrivals; // of the newest entry; their leads wait for the next to show their motion
    // Heads that can be followed back for more than a few frames. A file has to be decoded again
    // for that, so they wait and go on together. Their later hits earn them patience meanwhile.
    lf_tracks deferred;
    bool may_defer;
} lf_leads;

void lf_leads_free(lf_leads *leads);

// Gives those that wait what the tracker has learnt of them since they arrived.
void lf_leads_update(lf_leads *leads, const lf_tracker *tracker);

// Adds leads for the arrivals to the unsettled entries before the newest, and empties their list.
bool lf_leads_add(lf_leads *leads, const lf_tracking *tracking, lf_timeline *timeline,
                  lf_frame_lookup lookup, lf_error *error);

// The same for the deferred ones.
bool lf_leads_resume(lf_leads *leads, const lf_tracking *tracking, lf_timeline *timeline,
                     lf_frame_lookup lookup, lf_error *error);

// Settles the entries that no lead can reach from the newest one or from any later one, after
// resuming the deferred ones if they have waited long enough. Call it after each new entry.
bool lf_leads_settle(lf_leads *leads, const lf_tracking *tracking, lf_timeline *timeline,
                     lf_frame_lookup lookup, lf_error *error);
