// Times the CPU on a frame while a GPU plays. The CPU may take several frames' time, so this has
// a thread, workers and a pipeline of its own, and nothing waits for it.
#pragma once

#include "pipeline/live.h"

typedef struct cpu_timer cpu_timer;

// It works as `backend` would with those options. Create it before other threads use the hardware.
cpu_timer *cpu_timer_create(const lf_renderer_options *options, lf_backend_kind backend,
                            lf_error *error);
void cpu_timer_destroy(cpu_timer **timer);

// From a start until its result has been collected. The next two calls must not come meanwhile.
bool cpu_timer_is_busy(const cpu_timer *timer);

// It copies the settings, whose chain must not have a user's filter.
bool cpu_timer_configure(cpu_timer *timer, const lf_settings *settings, lf_error *error);

// `previous` is the frame that the request's follows, or null.
bool cpu_timer_start(cpu_timer *timer, const AVFrame *previous, const lf_request *request,
                     lf_error *error);

typedef struct {
    bool has_failed;
    lf_error error;
    lf_stage_times times;
    double work_ms; // with that for the previous frame
} cpu_timing;

// Null unless a timing has just ended. The result lasts until the next start.
const cpu_timing *cpu_timer_collect(cpu_timer *timer);
