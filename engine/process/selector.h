// Keeps the host's backend and the device's up to date with a workload, and says which of them
// takes the next frame. If OpenCL fails, the host takes over. Beside a GPU, the host's slot may
// have a user's filter on a CPU's OpenCL device, to compare the two.
#pragma once

#include "process/backend_slot.h"

typedef enum { LF_HOST, LF_DEVICE, LF_SLOT_COUNT } lf_slot_index;

typedef struct {
    lf_hardware *hardware;
    // Builds run in the background, and what cannot run is left out. Otherwise they are waited
    // for, and it is an error.
    bool interactive;
    bool compares;                               // the idle backend is kept ready too
    bool profile, overlaps, makes_device_frames; // see lf_slot_options
    lf_notifier notifier;
} lf_selector_options;

// A chain in which a user's filter has failed. Without steps, there is none.
typedef struct {
    lf_chain chain;
    lf_error error;
} lf_filter_failure;

typedef struct {
    lf_selector_options options;
    lf_backend_slot slots[LF_SLOT_COUNT];
    lf_workload asked;
    lf_workload runnable; // the same without what is left out
    uint64_t left_out;
    lf_slot_index chosen, active; // they differ while the chosen one is not ready or not able
    const AVFrame *sample;        // the last frame, or null
    lf_filter_failure failure;    // in a frame, on the device; until the next update
    lf_chain reported;            // of that failure
    lf_filter_failure comparison; // on the CPU's device
} lf_selector;

// What has happened in the background. The pointers last until the next call.
typedef struct {
    bool changed;            // a frame may now come out differently
    const lf_chain *built;   // for the device, or null
    const lf_chain *refused; // on the device, or null; the caller should ask for another
    const lf_error *refusal;
    bool compiled; // it did, and then hung or crashed
} lf_build_news;

static inline lf_slot_index lf_slot_of(lf_backend_kind kind)
{
    return kind == LF_BACKEND_GPU ? LF_DEVICE : LF_HOST;
}

void lf_selector_init(lf_selector *selector, const lf_selector_options *options);
void lf_selector_free(lf_selector *selector);

// `left_out` has a bit for each step that is known not to compile or run.
void lf_selector_ask(lf_selector *selector, const lf_workload *workload, uint64_t left_out,
                     lf_backend_kind chosen);

// For the very next frame, and so it waits for a build unless that may take seconds.
bool lf_selector_replace_detectors(lf_selector *selector, lf_detectors *detectors, lf_error *error);

// Starts and collects builds, and chooses the active slot. Fails if the host's does.
bool lf_selector_update(lf_selector *selector, lf_build_news *news, lf_error *error);

// The chosen slot, unless the chain needs the other.
lf_slot_index lf_selector_wanted(const lf_selector *selector);

// False while a frame had better wait: no slot takes it, or one that would clear it is about to.
bool lf_selector_is_ready(const lf_selector *selector);

// Whether the wanted slot is the active one, and up to date.
bool lf_selector_is_settled(const lf_selector *selector);

// For builds to be tried on. It must stay valid until the next one is set.
void lf_selector_set_sample(lf_selector *selector, const AVFrame *frame);

// Why the host's slot could not run the present chain on the CPU's device, or null.
const lf_error *lf_selector_comparison_failure(const lf_selector *selector);

// After a slot has failed with `error`: true if the active one can take frames. After a user's
// filter has hung or crashed, it has none of those until the next update.
bool lf_selector_recover(lf_selector *selector, lf_slot_index failed, lf_error *error);
