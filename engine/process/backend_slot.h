// One kind of backend, built for a workload. A new version can be built on a thread of its own,
// while the old one goes on working.
#pragma once

#include "process/workload.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    lf_hardware *hardware;
    lf_backend_kind kind;
    bool profile;
    bool overlaps; // two backends where that pays: one frame goes up while the last comes back
    bool makes_device_frames;
} lf_slot_options;

typedef struct {
    lf_workload workload;
    lf_backend *backends[2]; // the first is null if nothing is built
} lf_build;

typedef struct {
    lf_slot_options options;
    lf_build running;
    bool broken; // for good, with `error` as the cause
    lf_error error;

    lf_build next;
    AVFrame *sample; // that it is tried on, or null
    bool building, compiled, built_well;
    atomic_bool build_ended, cancelled;
    pthread_t builder;
} lf_backend_slot;

typedef enum {
    LF_SLOT_UNCHANGED,
    LF_SLOT_RENEWED, // a new version has taken over
    LF_SLOT_REFUSED, // a user's filter does not compile or run: see `error` and the chain in `next`
    LF_SLOT_BROKEN,
} lf_slot_news;

void lf_slot_init(lf_backend_slot *slot, const lf_slot_options *options);
void lf_slot_free(lf_backend_slot *slot);

// Replaces the running version, and returns when that is done.
bool lf_slot_build(lf_backend_slot *slot, const lf_workload *workload, lf_error *error);

// The same in the background, if it is not building already. Call lf_slot_collect until it ends.
// A user's filter is tried on `sample`, or on a gray frame if that is null or of another format.
void lf_slot_start_build(lf_backend_slot *slot, const lf_workload *workload, const AVFrame *sample);
lf_slot_news lf_slot_collect(lf_backend_slot *slot);

// Gives the running version the workload's values, if its kernels are the same.
void lf_slot_take_values(lf_backend_slot *slot, const lf_workload *workload);

// Whether it takes the workload's frames, if perhaps with an older chain or older detectors.
bool lf_slot_can_run(const lf_backend_slot *slot, const lf_workload *workload);
bool lf_slot_is_current(const lf_backend_slot *slot, const lf_workload *workload);

// Gives up the running version, which has failed. A build that is under way goes on.
void lf_slot_discard(lf_backend_slot *slot);

// Stops using it after `error`.
void lf_slot_break(lf_backend_slot *slot, const lf_error *error);
