// Keeps the host's path and the device's up to date with the settings, and says which of them
// takes the next frame. If OpenCL fails, the host takes over. Beside a GPU, the host's slot may
// have a user's filter on a CPU's OpenCL device, to compare the two.
#pragma once

#include "pipeline/live.h"
#include "studio/slot.h"

typedef enum { HOST_SLOT, DEVICE_SLOT, SLOT_COUNT } slot_index;

// A chain in which a user's filter has failed. Without steps, there is none.
typedef struct {
    lf_chain chain;
    lf_error error;
} filter_failure;

typedef struct {
    lf_setup setup;
    bool compares; // the idle path is kept ready too
    path_slot slots[SLOT_COUNT];
    lf_workload runnable;         // what is asked for, without the steps that cannot run
    slot_index active;            // not the chosen one while that is not ready or not able
    AVFrame *last, *next_to_last; // frames; the second is null unless the first follows it
    filter_failure failure;       // in a frame, on the device; until the next update
    lf_chain reported;            // of that failure
    filter_failure comparison;    // on the CPU's device
} path_selector;

// What has happened in the background. The pointers last until the next call.
typedef struct {
    bool changed;            // a frame may now come out differently
    const lf_chain *built;   // for the device, or null
    const lf_chain *refused; // on the device, or null; the caller should ask for another
    const lf_error *refusal;
    bool compiled; // it did, and then hung or crashed
} build_news;

static inline lf_backend_kind host_backend(const lf_hardware *hardware)
{
    return hardware->backend == LF_BACKEND_REFERENCE ? LF_BACKEND_REFERENCE : LF_BACKEND_CPU;
}

static inline slot_index slot_of(lf_backend_kind kind)
{
    return kind == LF_BACKEND_GPU ? DEVICE_SLOT : HOST_SLOT;
}

path_selector *selector_create(const lf_renderer_options *options, bool compares, lf_error *error);
void selector_destroy(path_selector **selector);

// See lf_setup_configure. The paths follow in the background.
bool selector_configure(path_selector *selector, const lf_settings *settings, lf_error *error);

// Gets the active path ready for that request, which is to be sent next.
bool selector_begin_frame(path_selector *selector, const lf_request *request, lf_error *error);

// Whether both paths are up to date.
bool selector_can_compare(const path_selector *selector);

// If so: takes the last request through the pipeline again, on the idle path, and sets `times`.
// They stay as they are if the device fails. With `may_reuse`, its search can reuse what has not
// changed since the frame before.
bool selector_time_idle(path_selector *selector, lf_live *pipeline, lf_request request,
                        bool may_reuse, lf_stage_times *times, lf_error *error);

// Starts and collects builds, and chooses the active slot. Fails if the host's does.
bool selector_update(path_selector *selector, build_news *news, lf_error *error);

// The chosen slot, unless the chain needs the other.
slot_index selector_wanted(const path_selector *selector);

// False while a frame had better wait: no slot takes it, or one that would clear it is about to.
bool selector_is_ready(const path_selector *selector);

// Whether the wanted slot is the active one, and up to date.
bool selector_is_settled(const path_selector *selector);

// Why the host's slot could not run the present chain on the CPU's device, or null.
const lf_error *selector_comparison_failure(const path_selector *selector);
