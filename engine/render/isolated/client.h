// A filter process as its parent sees it. Nothing that the child writes is trusted to be more than
// pixels, times and a message.
#pragma once

#include "render/isolated/protocol.h"

typedef enum {
    LF_AWAITS_BUILD,
    LF_AWAITS_FIRST_FRAME, // for which a driver may still have work of its own
    LF_AWAITS_FRAME,
} lf_awaited;

// Decides how long to wait for a filter process. A kernel on a CPU may take any time while its work
// items go on starting, and is judged by processor time, so that a busy machine cannot fail it. A
// GPU shows no progress, and so has the limit for a whole frame.
typedef struct {
    const lf_child *child;
    bool on_gpu;
    double limit_ms;
    const atomic_bool *cancel; // may be null
    lf_awaited awaited;

    uint32_t progress;
    double waited_ms, cpu_ms_before; // since that last changed
    bool expired;
} lf_watchdog;

// All zeros is a closed one. It must not move while it is open.
typedef struct {
    lf_child child;
    lf_watchdog watchdog;
    lf_format format;
    int steps; // that may have history
    lf_table sent;
    lf_frame_pool *pool;
    bool has_run;
    // The last failure was a hang or a crash. Its error says what happened, but names no filter.
    bool is_lost;
} lf_client;

// It returns at once, and the process opens its device meanwhile.
bool lf_filter_process_start(lf_child *child, const char *program, lf_child_greeting greeting,
                             lf_error *error);

// Takes over such a process, and waits for its build. Of `watchdog`, it takes the limits. Close it
// after any failure.
bool lf_client_open(lf_client *client, lf_child child, const lf_child_setup *setup,
                    lf_watchdog watchdog, lf_error *error);
void lf_client_close(lf_client *client);

// Runs the chain, with such history as is on the host, and adds to `times`. Without `output` it
// only tries the frame, and brings no picture back.
bool lf_client_filter(lf_client *client, const lf_filter_request *request, lf_picture *output,
                      lf_stage_times *times, lf_error *error);
