// Long work on a thread of its own, which its owner polls and may cancel.
#pragma once

#include "core/threads.h"

#include <stdatomic.h>

// All zeros is an idle one. A running one must stay where it is.
typedef struct {
    bool is_running; // until it is collected
    atomic_bool cancel;
    _Atomic double share; // of the work that is done
    bool ok;              // these two hold once it is collected
    lf_error error;

    bool (*work)(void *argument, lf_error *error);
    void *argument;
    pthread_t thread;
    atomic_bool has_ended;
    double started_ms;
} background_task;

bool task_start(background_task *self, bool (*work)(void *, lf_error *), void *argument,
                lf_error *error);

// True once, after the work has ended.
bool task_collect(background_task *self);

// Cancels it and waits for its end.
void task_stop(background_task *self);

typedef struct {
    bool is_running;
    double share;
    double seconds_left; // NaN while there is no telling
} task_progress;

task_progress task_progress_of(const background_task *self);
