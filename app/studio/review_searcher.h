// Runs a review's searches in the background, one at a time.
//
// Each goes through the file from its start, since ids and sparing depend on all that came before.
// Where the playhead is far ahead of it, an early search runs from there as well. Its tracks stand
// in until the first one arrives.
#pragma once

#include "project/task.h"
#include "studio/review.h"

typedef struct {
    background_task task;
    file_search wanted; // it owns the templates
    search_run run;
    lf_queue *news; // holds the newest layer
} background_search;

// All zeros is an idle one, which must then stay where it is.
typedef struct {
    background_search whole, early;
    _Atomic double early_limit; // see search_run
} review_searcher;

// Call it often. It starts the plan's next search, cancels one that is no longer wanted, and makes
// the review stale when it has more to show. The playhead is in seconds.
bool searcher_poll(review_searcher *self, review *owner, const lf_hardware_options *hardware,
                   double playhead, lf_error *error);

// It forgets the searches that are running, which were for another review.
void searcher_cancel(review_searcher *self);
void searcher_free(review_searcher *self);
