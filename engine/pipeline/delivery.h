// The second half of a pipeline: from frames with their settled entries, through the renderer and
// the gate, to results.
#pragma once

#include "pipeline/analysis.h"

typedef struct {
    const lf_timeline_entry *entry;
    const lf_timeline *timeline; // for the labels and the picture's size
    const AVFrame *source;       // null if nothing was wanted of it, and a file was read only once
    const lf_workload *workload; // that it went through
    const lf_clearance *clearance;
    const AVFrame *output; // null if it was not wanted, or may not leave
    bool is_copied;        // the source's packet stands for it, and it may have no picture
    lf_picture preview;    // for the user's own screen alone, since it is there even then
    lf_stage_times times;  // of both halves
    lf_backend_kind backend;
    const char *device;
} lf_result;

// The pipeline sets the first two, and the rest to zero.
typedef struct {
    lf_setup *setup;
    const lf_timeline *timeline;
    lf_jobs jobs; // oldest first; the first few are in the renderer

    lf_past past;
    // Of the frame that left the past as it is:
    lf_workload workload;
    int given_edition;
    lf_shortfall shortfall;

    lf_job *done;
    lf_picture picture;
    lf_clearance clearance;
    lf_result result;
    bool has_warned;
} lf_delivery;

// Sets `result` to that of the oldest job. It lasts until the next call. It is null if there is no
// job, and unless it `waits` also while the renderer has room to begin another one first. A job
// without pixels gives a result without a picture.
bool lf_delivery_next(lf_delivery *delivery, bool waits, const lf_result **result, lf_error *error);

// False fails the call that it came from.
typedef bool lf_result_handler(void *user, const lf_result *result, lf_error *error);

// The same for as long as there are results.
bool lf_delivery_pass_on(lf_delivery *delivery, bool waits, lf_result_handler *handle, void *user,
                         lf_error *error);

void lf_delivery_free(lf_delivery *delivery);
