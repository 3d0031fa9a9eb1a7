// The review of a file: its searches run once, in the background, and frames then get their regions
// from what those have found and from the user's edits.
#pragma once

#include "project/edits.h"
#include "project/searches.h"

typedef struct {
    file_search wanted; // it owns the templates
    layer found;
    layer early;    // what was found around the playhead meanwhile; see review_searcher.h
    double share;   // of the search that is done
    bool is_queued; // or running; otherwise it is complete, or has failed
    char failure[512];
} stored_search;

// The searches that some settings ask for, and what they come to with the edits.
typedef struct {
    stored_search *searches[MOST_SEARCHES];
    int count;
    int stored_before;        // how many searches the review had without it
    project_outcome *outcome; // null while the review is off
} review_plan;

// Of one input. All zeros is one that is off. It can be moved.
typedef struct {
    bool is_on;
    lf_source_options source;
    LF_LIST(stored_search *) stored; // also some that are no longer asked for, for undo
    review_plan plan;
    edits edits;
    bool is_stale; // the edits or the layers have changed since the plan was made
} review;

void review_free(review *self);

// Either adopt the plan or drop it, and drop it after a failure.
bool review_make_plan(review *self, const lf_settings *settings, review_plan *plan,
                      lf_error *error);
void review_adopt_plan(review *self, const review_plan *plan);
void review_drop_plan(review *self, review_plan *plan);

// Gives it a project's layers, which it takes over, as those of the searches in these settings.
bool review_take_layers(review *self, const lf_settings *settings, layer *layers, int count,
                        lf_error *error);

bool plan_is_complete(const review_plan *plan);

// Why one of its searches has failed, or null.
const char *plan_failure(const review_plan *plan);

// Null if the plan has no such search.
stored_search *find_in_plan(const review_plan *plan, const file_search *wanted);
