#include "project/task.h"

#include "core/clock.h"

#include <math.h>

// Until then, starting up would decide the estimate.
static const double least_share = 0.02;

static void *run(void *argument)
{
    background_task *self = argument;
    self->ok = self->work(self->argument, &self->error);
    self->has_ended = true;
    return NULL;
}

bool task_start(background_task *self, bool (*work)(void *, lf_error *), void *argument,
                lf_error *error)
{
    *self = (background_task){.work = work, .argument = argument, .started_ms = lf_now_ms()};
    return self->is_running = lf_start_thread(&self->thread, run, self, error);
}

static void join(background_task *self)
{
    if (self->is_running)
        pthread_join(self->thread, NULL);
    self->is_running = false;
}

bool task_collect(background_task *self)
{
    const bool has_ended = self->is_running && self->has_ended;
    if (has_ended)
        join(self);
    return has_ended;
}

void task_stop(background_task *self)
{
    self->cancel = true;
    join(self);
}

task_progress task_progress_of(const background_task *self)
{
    const double share = self->is_running ? fmax(self->share, 0) : 0,
                 seconds = (lf_now_ms() - self->started_ms) / 1000;
    return (task_progress){self->is_running, share,
                           share < least_share ? NAN : seconds * (1 - share) / share};
}
