// Splits what the settings ask for into searches, each of which gives a layer, and runs them.
#pragma once

#include "pipeline/setup.h"
#include "project/layer.h"

#include "media/read/source.h"

// It borrows the templates and the texts.
typedef struct {
    lf_detection_options detection;
    lf_tracking_options tracking;
    int64_t first_id; // see layer_builder
} file_search;

enum { MOST_SEARCHES = LF_MOST_TARGETS + 3 };

// Fills in the search of that index, or returns false after the last. The targets come first, then
// the templates, the faces and the text. Projects rely on that order.
bool search_of(const lf_settings *settings, int index, file_search *result);

bool searches_are_equal(const file_search *a, const file_search *b);

// The copy owns its templates. Free them after a failure too.
bool copy_search(file_search *copy, const file_search *original, lf_error *error);

typedef struct {
    const file_search *wanted;
    lf_source_options source; // its `cancel` makes the run fail
    lf_hardware_options hardware;
    // Takes over all that is found so far, a few times a second, and at the end.
    void (*on_layer)(void *user, layer *found, double share);
    void *user;
    const _Atomic double *limit; // may be null; it rests while it has searched beyond that second
} search_run;

// Whether the track follows something that was pointed at.
bool follows_target(const lf_recorded_track *track);

// Which of those it is then, from 1.
int64_t target_number(const lf_recorded_track *track);

// It fails if any frame may lack a box.
bool run_search(const search_run *run, lf_error *error);
