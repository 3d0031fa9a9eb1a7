// Runs a chain of filters on frames: on the CPU, on an OpenCL device, or by the reference. All give
// the same bytes.
//
// For each frame, call lf_filter_backend_start and then lf_filter_backend_finish. A backend belongs
// to one thread at a time; after a failure it can only be destroyed.
#pragma once

#include "device/device_frame.h"
#include "device/hardware.h"
#include "device/upload.h"
#include "filter/matte.h"
#include "filter/passes.h"
#include "filter/table.h"

#include <stdatomic.h>

// What stays the same from frame to frame.
typedef struct {
    lf_format format;
    lf_chain chain;
    bool unfused;             // a pass for each filter, for comparison
    bool makes_device_frames; // LF_TO_DEVICE may be asked for, even of an empty chain
} lf_filter_plan;

typedef enum { LF_LAST_INPUT, LF_LAST_OUTPUT, LF_HISTORY_SIDES } lf_history_side;

// What went into and came out of the steps that read history, in one frame. Nobody writes to these
// pictures. All zeros is the history before a first frame.
typedef struct {
    int frames; // up to that one
    lf_picture pictures[LF_MAX_STEPS][LF_HISTORY_SIDES];
} lf_chain_history;

void lf_chain_history_free(lf_chain_history *history);

// Only a device's backend takes the second.
typedef enum { LF_TO_HOST = 1 << 0, LF_TO_DEVICE = 1 << 1 } lf_destination;

// What it points to must stay valid and unchanged until the backend has finished, but the table and
// the upload may move.
typedef struct {
    const AVFrame *frame;
    const lf_table *table;
    unsigned destinations; // a set of lf_destination
    // The history so far, where the backend reads it; null before a first frame.
    const lf_chain_history *before;
    // Null, or an empty one, which has this frame's pictures by the time the backend has finished.
    lf_chain_history *after;
    lf_upload *upload; // of this frame, perhaps begun by a searcher; may be null
    // On the device, for a table that was built without one. A trial may leave it null, and then
    // has no people.
    const lf_matte *matte;
} lf_filter_request;

typedef struct lf_filter_backend lf_filter_backend;

// It may compile and tune, and so take seconds. One thread at a time may ask for each kind.
// Profiling splits a device's time into stages, and costs a few microseconds for each command.
// Setting `cancel`, which may be null, makes any wait for a child process fail, then or later.
lf_filter_backend *lf_filter_backend_create(lf_hardware *hardware, lf_backend_kind kind,
                                            const lf_filter_plan *plan, bool profile,
                                            const atomic_bool *cancel, lf_error *error);
void lf_filter_backend_destroy(lf_filter_backend **backend);

// Whether a child process builds and tries the chain, because it has a user's filter. The CPU's
// kind then needs the hardware's `cpu_device`.
static inline bool lf_filter_backend_is_isolated(const lf_hardware *hardware, const lf_chain *chain)
{
    return hardware->isolation.program && lf_chain_has_trait(chain, LF_FROM_USER);
}

// Starts the child for the device's next isolated backend, which is then built sooner. It is for
// the thread that asks for those.
void lf_filter_backend_start_spare(lf_hardware *hardware);

// Starts the chain with the table's values.
bool lf_filter_backend_start(lf_filter_backend *backend, const lf_filter_request *request,
                             lf_error *error);

// Waits, and adds the time of both calls to `times`. The caller frees `output`, which may be null.
// On a device that does not profile, all the time counts as the host's.
bool lf_filter_backend_finish(lf_filter_backend *backend, lf_picture *output, lf_stage_times *times,
                              lf_error *error);

typedef struct {
    bool (*start)(lf_filter_backend *self, const lf_filter_request *request, lf_error *error);
    // Null for a backend that does all its work in `start`, on the host.
    bool (*finish)(lf_filter_backend *self, lf_error *error);
    // Releases what the implementation holds, but not the struct itself.
    void (*destroy)(lf_filter_backend *self);
} lf_filter_backend_functions;

// The first member of each implementation's struct.
struct lf_filter_backend {
    lf_filter_plan plan;
    char description[256];    // of the hardware
    bool reads_device_memory; // for the history and the matte; or else the host's

    // The rest of this file is for implementations.
    const lf_filter_backend_functions *functions;
    lf_picture output;    // of the current frame
    lf_stage_times times; // likewise
    double start_ms;      // that its start took
};

// The frames of one pass. Where there is no history yet, the base stands in for it.
typedef struct {
    const lf_picture *source, *base, *target;
    const lf_picture *last[LF_HISTORY_SIDES];
} lf_pass_frames;

typedef struct {
    void *self;
    // Sets the empty `target` to a frame for a pass that needs a fresh one.
    bool (*create)(void *self, const lf_pass *pass, const lf_picture *base, lf_picture *target,
                   lf_error *error);
    void (*run)(void *self, const lf_pass *pass, const lf_pass_frames *frames);
} lf_pass_runner;

// Takes a backend through the passes, and keeps their frames for it. The input frame is the
// request's, as a picture on the host.
bool lf_passes_run(const lf_passes *passes, lf_pass_runner runner, const lf_filter_request *request,
                   lf_picture *result, lf_error *error);

// Scalar C, one filter and one pixel at a time: the definition that the others are tested against.
lf_filter_backend *lf_reference_backend_create(const lf_filter_plan *plan, lf_error *error);

// SIMD on all the hardware's threads.
lf_filter_backend *lf_cpu_backend_create(const lf_hardware *hardware, const lf_filter_plan *plan,
                                         lf_error *error);

lf_filter_backend *lf_isolated_backend_create(lf_hardware *hardware, lf_backend_kind kind,
                                              const lf_filter_plan *plan, bool profile,
                                              const atomic_bool *cancel, lf_error *error);
