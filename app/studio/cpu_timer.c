#include "studio/cpu_timer.h"

#include "project/task.h"

#include <libavutil/time.h>

// After this long, the workers are asleep.
static const double longest_rest_ms = 40;

struct cpu_timer {
    lf_hardware hardware;
    lf_backend_kind backend;
    lf_settings settings; // it owns their templates and boxes
    lf_boxes boxes;
    bool has_new_settings;
    lf_setup setup;
    lf_live pipeline;
    bool has_pipeline;

    AVFrame *previous, *frame;
    lf_request request;
    cpu_timing timing;
    background_task task;
};

static bool may_go_on(void *user, lf_error *error)
{
    const cpu_timer *self = user;
    return !self->task.cancel || lf_fail(error, "lumafuse is ending");
}

cpu_timer *cpu_timer_create(const lf_renderer_options *options, lf_backend_kind backend,
                            lf_error *error)
{
    cpu_timer *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->backend = backend;
    self->hardware = *options->hardware;
    self->hardware.workers = lf_workers_create(lf_workers_count(options->hardware->workers), error);
    self->setup.options.rendering = *options;
    self->setup.options.rendering.hardware = &self->hardware;
    self->setup.options.rendering.notifier = (lf_notifier){0};
    if (self->hardware.workers)
        lf_workers_set_check(self->hardware.workers, may_go_on, self);
    else
        cpu_timer_destroy(&self);
    return self;
}

static void close_pipeline(cpu_timer *self)
{
    if (self->has_pipeline)
        lf_live_free(&self->pipeline);
    self->has_pipeline = false;
}

static void end_timing(cpu_timer *self)
{
    task_stop(&self->task);
    av_frame_free(&self->previous);
    av_frame_free(&self->frame);
}

static void free_settings(cpu_timer *self)
{
    lf_templates_free(&self->settings.detection.templates);
    lf_boxes_free(&self->boxes);
}

void cpu_timer_destroy(cpu_timer **timer)
{
    cpu_timer *self = *timer;
    if (!self)
        return;
    end_timing(self);
    close_pipeline(self);
    lf_setup_free(&self->setup);
    free_settings(self);
    lf_workers_destroy(&self->hardware.workers);
    free(self);
    *timer = NULL;
}

bool cpu_timer_is_busy(const cpu_timer *timer)
{
    return timer->task.is_running;
}

bool cpu_timer_configure(cpu_timer *timer, const lf_settings *settings, lf_error *error)
{
    lf_templates *templates = &timer->settings.detection.templates;
    free_settings(timer);
    timer->settings = *settings;
    timer->settings.backend = timer->backend;
    timer->settings.boxes = settings->boxes ? &timer->boxes : NULL;
    *templates = (lf_templates){0};
    timer->has_new_settings = true;
    return lf_templates_copy(templates, &settings->detection.templates, error) &&
           (!settings->boxes || lf_boxes_copy(&timer->boxes, settings->boxes, error));
}

// This may load a model, and so it runs on the timer's thread.
static bool open_pipeline(cpu_timer *self, lf_error *error)
{
    if (self->has_pipeline && !self->has_new_settings)
        return true;
    close_pipeline(self);
    self->has_new_settings = false;
    if (!lf_setup_configure(&self->setup, &self->settings, error))
        return false;
    self->has_pipeline = true;
    return lf_live_init(&self->pipeline, &(lf_analysis_options){&self->setup, .may_repeat = true},
                        error);
}

// Returns null after a failure.
static const lf_result *process(cpu_timer *self, const lf_request *request)
{
    lf_error *error = &self->timing.error;
    const lf_result *result = NULL;
    if (request->succession != LF_NEXT)
        lf_detectors_forget(self->setup.asked.detectors, self->backend);
    if (!lf_live_send(&self->pipeline, request, error) ||
        !lf_live_receive(&self->pipeline, &result, error))
        return NULL;
    self->timing.times = result->times;
    self->timing.work_ms += lf_total_ms(&result->times);
    return result;
}

// The timed frame meets the CPU as it would if the CPU were playing: the frame before it has been
// through, so that there is something to reuse and to follow, and then it has waited to be due.
static bool time_frame(cpu_timer *self)
{
    lf_request first = self->request, timed = self->request;
    first.succession = LF_JUMP;
    first.pixels = self->previous ? self->previous : self->frame;
    first.index -= self->previous && first.index > 0;
    timed.succession = self->previous ? LF_NEXT : LF_AGAIN;
    const lf_result *result =
        open_pipeline(self, &self->timing.error) ? process(self, &first) : NULL;
    if (!result)
        return false;
    const double rest_ms = 1000 * result->entry->frame.duration - self->timing.work_ms;
    av_usleep((unsigned)(1000 * av_clipd(rest_ms, 0, longest_rest_ms)));
    return process(self, &timed) != NULL;
}

static bool run(void *argument, lf_error *error)
{
    (void)error;
    cpu_timer *self = argument;
    self->timing.has_failed = !time_frame(self);
    if (self->timing.has_failed)
        close_pipeline(self);
    return true;
}

bool cpu_timer_start(cpu_timer *timer, const AVFrame *previous, const lf_request *request,
                     lf_error *error)
{
    if (!(timer->frame = av_frame_clone(request->pixels)) ||
        (previous && !(timer->previous = av_frame_clone(previous))))
        return lf_fail_memory(error);
    timer->request = *request;
    timer->request.pixels = timer->frame;
    timer->timing = (cpu_timing){0};
    return task_start(&timer->task, run, timer, error);
}

const cpu_timing *cpu_timer_collect(cpu_timer *timer)
{
    if (!task_collect(&timer->task))
        return NULL;
    end_timing(timer);
    return &timer->timing;
}
