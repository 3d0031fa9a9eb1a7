#include "bench/trial.h"

#include "bench/stopwatch.h"
#include "core/clock.h"

#include <libavutil/avstring.h>

// Filling the results' memory for the first time may take this long. A slower job does not depend
// on where that memory is.
static const double warming_ms = 1000;

// A pipeline with the frames that it has made last.
typedef struct {
    const trial *job;
    lf_backend_kind kind;
    lf_setup setup;
    lf_live pipeline;
    int64_t sent, received;
    AVFrame *outputs[MOST_FOOTAGE_FRAMES];
    const lf_result *result; // null while the pipeline holds its only frame back
} runner;

static void close_runner(runner *self)
{
    for (int i = 0; i < LF_COUNT(self->outputs); i++)
        av_frame_free(&self->outputs[i]);
    lf_live_free(&self->pipeline);
    lf_setup_free(&self->setup);
}

static bool open_runner(runner *self, const trial *job, lf_backend_kind kind,
                        lf_renderer_options rendering, lf_error *error)
{
    *self = (runner){.job = job, .kind = kind, .setup.options.rendering = rendering};
    lf_settings settings = {.format = job->footage->format,
                            .detection = {*job->templates, .search = job->search},
                            .tracking.disabled = true,
                            .chain = job->chain,
                            .unfused = job->unfused,
                            .backend = kind};
    settings.detection.search.without_reuse = true;
    return lf_setup_configure(&self->setup, &settings, error) &&
           lf_live_init(&self->pipeline, &(lf_analysis_options){.setup = &self->setup}, error);
}

static bool step(runner *self, lf_error *error)
{
    const footage *frames = self->job->footage;
    const lf_request request = {.pixels = frames->frames[self->sent % frames->count],
                                .index = self->sent,
                                .wants.output = true};
    self->sent++;
    if (!lf_live_send(&self->pipeline, &request, error) ||
        !lf_live_receive(&self->pipeline, &self->result, error))
        return false;
    if (!self->result)
        return true;
    AVFrame **kept = &self->outputs[self->received++ % frames->count];
    av_frame_free(kept);
    return (self->result->backend == self->kind ||
            lf_fail(error, "%s", self->setup.device_failure.message)) &&
           (self->result->output || lf_fail(error, "%s", self->result->clearance->reason)) &&
           ((*kept = av_frame_clone(self->result->output)) || lf_fail_memory(error));
}

static bool same_results(const lf_result *a, const lf_result *b, const lf_format *format)
{
    bool same = a->entry->regions.count == b->entry->regions.count;
    for (int i = 0; same && i < a->entry->regions.count; i++)
        same =
            lf_rect_equal(a->entry->regions.items[i].bounds, b->entry->regions.items[i].bounds) &&
            a->entry->regions.items[i].score == b->entry->regions.items[i].score;
    for (int plane = 0; plane < format->planes; plane++)
        for (int y = 0; same && y < lf_plane_height(format, plane); y++)
            same = memcmp(lf_sample_address(a->output, format, plane, 0, y),
                          lf_sample_address(b->output, format, plane, 0, y),
                          (size_t)lf_plane_width(format, plane) * (size_t)format->sample_size) == 0;
    return same;
}

static bool check(runner *timed, lf_hardware *hardware, lf_error *error)
{
    trial fused = *timed->job;
    fused.unfused = false;
    const footage *frames = fused.footage;
    runner cpu;
    bool ok = open_runner(&cpu, &fused, LF_BACKEND_CPU, (lf_renderer_options){.hardware = hardware},
                          error);
    for (int i = 0; ok && i < FFMIN(frames->count, FOOTAGE_PICTURES); i++)
        ok = step(timed, error) && step(&cpu, error) &&
             (same_results(timed->result, cpu.result, &frames->format) ||
              lf_fail(error, "%s and the CPU disagree on a %dx%d frame", timed->result->device,
                      frames->format.width, frames->format.height));
    close_runner(&cpu);
    return ok;
}

static bool time_frames(runner *self, double *frame, double *kernels, lf_error *error)
{
    const int count = self->job->footage->count;
    for (const double start = lf_now_ms(); count > FOOTAGE_PICTURES && self->received <= count &&
                                           (self->sent < 2 || lf_now_ms() < start + warming_ms);)
        if (!step(self, error))
            return false;
    // Overlapped frames come back in pairs.
    const int batch = 1 + self->setup.options.rendering.overlaps;
    stopwatch whole = stopwatch_for(self->job->budget_ms), inner = stopwatch_for(0);
    while (stopwatch_running(&whole)) {
        const double start = lf_now_ms();
        for (int i = 0; i < batch; i++)
            if (!step(self, error))
                return false;
        stopwatch_add(&whole, (lf_now_ms() - start) / batch);
        stopwatch_add(&inner, self->result->times.ms[LF_STAGE_SEARCH] +
                                  self->result->times.ms[LF_STAGE_FILTER]);
    }
    *frame = stopwatch_median(&whole);
    *kernels = stopwatch_median(&inner);
    return true;
}

static bool time_with(const trial *job, lf_renderer_options rendering, double *frame,
                      double *kernels, lf_error *error)
{
    runner device;
    const bool ok = open_runner(&device, job, LF_BACKEND_GPU, rendering, error) &&
                    time_frames(&device, frame, kernels, error);
    close_runner(&device);
    return ok;
}

static bool writes_plane(const runner *self, int plane)
{
    const lf_result *last = self->result;
    const AVFrame *before =
        self->outputs[(self->received + self->job->footage->count - 2) % self->job->footage->count];
    return last->output->data[plane] != last->source->data[plane] &&
           (!before || before->data[plane] != last->output->data[plane]);
}

bool trial_run(const trial *job, lf_hardware *hardware, lf_backend_kind kind, trial_times *times,
               lf_error *error)
{
    *times = (trial_times){0};
    const lf_renderer_options plain = {.hardware = hardware};
    runner timed;
    bool ok = open_runner(&timed, job, kind, plain, error) &&
              (lf_chain_has_trait(&job->chain, LF_FROM_USER) || check(&timed, hardware, error)) &&
              time_frames(&timed, &times->frame, &times->kernels, error);
    if (ok && timed.result) {
        av_strlcpy(times->device, timed.result->device, sizeof times->device);
        times->writes_luma = writes_plane(&timed, 0);
        times->writes_chroma = writes_plane(&timed, 1);
    }
    close_runner(&timed);
    if (!ok || kind != LF_BACKEND_GPU)
        return ok;
    // Profiling slows a device's queue, so it gets a run of its own.
    lf_renderer_options profiled = plain, overlapped = plain;
    profiled.profile = overlapped.overlaps = true;
    double ignored = 0;
    return time_with(job, profiled, &ignored, &times->kernels, error) &&
           (job->chain.count == 0 || hardware->device->info.shares_memory ||
            time_with(job, overlapped, &times->overlapped, &ignored, error));
}

typedef struct {
    uint8_t *to;
    const uint8_t *from;
    size_t size, parts;
} copy_job;

static void copy_part(void *context, int index, int thread)
{
    (void)thread;
    const copy_job *job = context;
    const size_t begin = job->size * (size_t)index / job->parts;
    memcpy(job->to + begin, job->from + begin,
           job->size * ((size_t)index + 1) / job->parts - begin);
}

double time_frame_copy(const footage *frames, lf_workers *workers)
{
    lf_error error;
    footage targets;
    const bool ok = footage_scale(&targets, frames, frames->format.width, frames->format.height,
                                  frames->count, (lf_allocator){0}, &error);
    stopwatch watch = stopwatch_for(50);
    while (ok && stopwatch_running(&watch)) {
        const int index = watch.runs % frames->count;
        copy_job job = {targets.frames[index]->data[0], frames->frames[index]->data[0],
                        lf_layout_of(&frames->format).size, (size_t)lf_workers_count(workers)};
        const double start = lf_now_ms();
        lf_workers_run(workers, copy_part, &job, (int)job.parts);
        stopwatch_add(&watch, lf_now_ms() - start);
    }
    footage_free(&targets);
    return stopwatch_median(&watch);
}
