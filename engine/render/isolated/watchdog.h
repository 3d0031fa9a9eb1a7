// Decides how long to wait for a filter process. A kernel on a CPU may take any time while its work
// items go on starting, and is judged by processor time, so that a busy machine cannot fail it. A
// GPU shows no progress, and so has the limit for a whole frame.
#pragma once

#include "core/os/child.h"

#include <stdatomic.h>

typedef enum {
    LF_AWAITS_BUILD,
    LF_AWAITS_FIRST_FRAME, // for which a driver may still have work of its own
    LF_AWAITS_FRAME,
} lf_awaited;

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

void lf_watchdog_start(lf_watchdog *watchdog, lf_awaited awaited);

// The `keeps_waiting` of the child's channel.
bool lf_watchdog_tick(void *watchdog);
