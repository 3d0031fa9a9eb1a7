// The CPU's path or the device's. A new version can be built on a thread of its own, while the old
// one goes on taking frames.
#pragma once

#include "pipeline/setup.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    const lf_renderer_options *options;
    lf_backend_kind backend;
    lf_path running;
    bool broken; // for good, with `error` as the cause
    lf_error error;

    lf_path next;
    AVFrame *sample; // that it is tried on, or null
    bool building, compiled, built_well;
    double building_since_ms;
    _Atomic(const char *) part; // that is being built, such as "the filters"
    atomic_bool build_ended, cancelled;
    pthread_t builder;
} path_slot;

typedef enum {
    SLOT_UNCHANGED,
    SLOT_RENEWED, // a new version has taken over
    SLOT_REFUSED, // a user's filter does not compile or run: see `error` and the chain in `next`
    SLOT_BROKEN,
} slot_news;

void slot_free(path_slot *slot);

// Replaces the running version, and returns when that is done.
bool slot_build(path_slot *slot, const lf_workload *workload, lf_error *error);

// The same in the background, if it is not building already. Call slot_collect until it ends.
// A user's filter is tried on `sample`, or on a gray frame if that is null or of another format.
void slot_start_build(path_slot *slot, const lf_workload *workload, const AVFrame *sample);
slot_news slot_collect(path_slot *slot);

// Gives the running version the workload's values, if its kernels are the same.
void slot_take_values(path_slot *slot, const lf_workload *workload);

// Whether it takes the workload's frames, if perhaps with an older chain or older detectors.
bool slot_can_run(const path_slot *slot, const lf_workload *workload);
bool slot_is_current(const path_slot *slot, const lf_workload *workload);

// Stops using it after `error`.
void slot_break(path_slot *slot, const lf_error *error);
