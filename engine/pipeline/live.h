// The pipeline for frames that come only once: from a camera, a pipe, the window or a caller. It
// also serves a file for which no leads are wanted.
//
//     for (each frame) {
//         lf_live_send(live, &(lf_request){.pixels = frame, ...}, error);
//         while (lf_live_receive(live, &result, error) && result)
//             use(result);
//     }
//     lf_live_flush(live, LF_FLUSH_ALL, error), and receive the rest.
//
// With leads, a frame waits for those of the next `lead` seconds, up to 1 GiB in all. One thread at
// a time may call.
#pragma once

#include "pipeline/delivery.h"

typedef struct {
    lf_analysis analysis;
    lf_delivery delivery;
    double crowded_until; // when the last frame ends that had no room to wait for its leads
    bool is_flushing;
} lf_live;

// It must stay where it is. Free it after a failure too.
bool lf_live_init(lf_live *live, const lf_analysis_options *options, lf_error *error);
void lf_live_free(lf_live *live);

// Receive all that there is before sending again.
bool lf_live_send(lf_live *live, const lf_request *request, lf_error *error);

// Sets `result` to the oldest frame, or to null if that needs more input. It lasts until the next
// call.
bool lf_live_receive(lf_live *live, const lf_result **result, lf_error *error);

// Receives all that there is, and passes each result on.
bool lf_live_pass_results(lf_live *live, lf_result_handler *handle, void *user, lf_error *error);

typedef enum {
    LF_FLUSH_DEVICE, // a frame that a device is working on, when the next is slow to come
    LF_FLUSH_ALL,    // all of those, and those that wait for leads too
} lf_flush_scope;

bool lf_live_flush(lf_live *live, lf_flush_scope scope, lf_error *error);

// Whether LF_FLUSH_DEVICE would move a frame on.
static inline bool lf_live_is_busy(const lf_live *live)
{
    return live->analysis.pending > 0 || live->delivery.jobs.count > 0;
}
