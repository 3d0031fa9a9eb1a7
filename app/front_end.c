#include "front_end.h"

#include "cli/stopping.h"

typedef struct {
    studio *studio;
    bool (*work)(void *, lf_error *);
    void *argument;
    bool ok;
    lf_error error;
} task;

void front_end_open_window(front_end *self, const options *given)
{
    self->window = given->window ? window_open(given, &self->window_error) : NULL;
}

bool front_end_connect(front_end *self, const options *given, lf_error *error)
{
    if (given->window && !self->window) {
        *error = self->window_error;
        return false;
    }
    return !given->control_path ||
           (self->control = control_open(given->control_path, self->studio, error));
}

static void *run_task(void *argument)
{
    task *self = argument;
    self->ok = self->work(self->argument, &self->error);
    if (self->studio)
        studio_end(self->studio);
    return NULL;
}

bool front_end_run(front_end *self, const AVFrame *first, bool (*work)(void *, lf_error *),
                   void *argument, lf_error *error)
{
    task job = {.studio = self->studio, .work = work, .argument = argument};
    bool shown = true;
    if (self->window) {
        // Some platforms let only the first thread draw, so the work gets a thread of its own.
        pthread_t thread;
        if (!window_show(self->window, self->studio, first, error) ||
            (pthread_create(&thread, NULL, run_task, &job) != 0 &&
             !lf_fail(error, "cannot start a thread")))
            return false;
        shown = window_run(self->window, error);
        pthread_join(thread, NULL);
    } else {
        run_task(&job);
    }
    if (shown && !job.ok)
        *error = job.error;
    return shown && job.ok;
}

void front_end_close(front_end *self)
{
    if (self->studio)
        studio_end(self->studio);
    control_close(&self->control);
    if (self->studio)
        end_promptly();
    asset_watcher_stop(&self->watcher);
    if (self->window)
        window_hide(self->window);
    studio_destroy(&self->studio);
}
