#include "bench/trial.h"

#include "bench/stopwatch.h"
#include "core/clock.h"

#include <libavutil/avstring.h>

typedef enum { LANE_TIMED, LANE_SECOND, LANE_CPU, LANE_COUNT } lane_role;

typedef struct {
    const trial *job;
    lf_finder *finder;
    lf_lane lanes[LANE_COUNT];
    lf_matches matches[LANE_COUNT];
} bench;

static bool begin(bench *self, lane_role role, int run, lf_error *error)
{
    const trial *job = self->job;
    lf_lane *lane = &self->lanes[role];
    lf_lane_begin(lane, job->footage->frames[run % job->footage->count]);
    return lf_finder_find(self->finder, lane, job->search.min_score, NULL, &self->matches[role],
                          error) &&
           lf_lane_apply(lane, &job->chain, &self->matches[role].found, NULL, error);
}

static bool same_pixels(const AVFrame *a, const AVFrame *b, const lf_format *format)
{
    for (int plane = 0; plane < format->planes; plane++)
        for (int y = 0; y < lf_plane_height(format, plane); y++)
            if (memcmp(lf_sample_address(a, format, plane, 0, y),
                       lf_sample_address(b, format, plane, 0, y),
                       (size_t)lf_plane_width(format, plane) * (size_t)format->sample_size) != 0)
                return false;
    return true;
}

static bool same_boxes(const lf_boxes *a, const lf_boxes *b)
{
    bool same = a->count == b->count;
    for (int i = 0; same && i < a->count; i++)
        same = memcmp(&a->items[i].rect, &b->items[i].rect, sizeof(lf_rect)) == 0 &&
               a->items[i].score == b->items[i].score;
    return same;
}

static bool check(bench *self, lf_error *error)
{
    const footage *frames = self->job->footage;
    bool ok = true;
    for (int i = 0; ok && i < frames->count; i++) {
        AVFrame *own = NULL, *expected = NULL;
        lf_frame_times times;
        ok = begin(self, LANE_TIMED, i, error) &&
             lf_lane_finish(&self->lanes[LANE_TIMED], &own, &times, error) &&
             begin(self, LANE_CPU, i, error) &&
             lf_lane_finish(&self->lanes[LANE_CPU], &expected, &times, error);
        if (ok && !(same_pixels(own, expected, &frames->format) &&
                    same_boxes(&self->matches[LANE_TIMED].found, &self->matches[LANE_CPU].found)))
            ok = lf_fail(error, "%s and the CPU disagree on a %dx%d frame",
                         self->lanes[LANE_TIMED].backend->description, frames->format.width,
                         frames->format.height);
        av_frame_free(&own);
        av_frame_free(&expected);
    }
    return ok;
}

static bool time_frames(bench *self, lane_role role, double *frame, double *kernels,
                        lf_error *error)
{
    stopwatch whole = {.budget_ms = self->job->budget_ms}, inner = {0};
    for (lf_frame_times times; stopwatch_running(&whole);) {
        if (!begin(self, role, whole.runs, error) ||
            !lf_lane_finish(&self->lanes[role], NULL, &times, error))
            return false;
        stopwatch_add(&whole, times.frame);
        stopwatch_add(&inner, times.stages.search + times.stages.filter);
    }
    *frame = stopwatch_median(&whole);
    *kernels = stopwatch_median(&inner);
    return true;
}

// As an export does it: each frame starts before the one ahead of it is collected.
static bool time_overlapped(bench *self, double *result, lf_error *error)
{
    lf_frame_times times;
    stopwatch watch = {.budget_ms = self->job->budget_ms};
    bool ok = begin(self, LANE_TIMED, 0, error);
    while (ok && stopwatch_running(&watch)) {
        const double start = lf_now_ms();
        ok = begin(self, LANE_SECOND, 2 * watch.runs + 1, error) &&
             lf_lane_finish(&self->lanes[LANE_TIMED], NULL, &times, error) &&
             begin(self, LANE_TIMED, 2 * watch.runs + 2, error) &&
             lf_lane_finish(&self->lanes[LANE_SECOND], NULL, &times, error);
        stopwatch_add(&watch, (lf_now_ms() - start) / 2);
    }
    *result = stopwatch_median(&watch);
    return ok && lf_lane_finish(&self->lanes[LANE_TIMED], NULL, &times, error);
}

static bool open_lane(bench *self, lane_role role, lf_hardware *hardware, lf_backend_kind kind,
                      bool profile, lf_error *error)
{
    const trial *job = self->job;
    lf_plan plan = {.format = job->footage->format,
                    .chain = job->chain,
                    .unfused = job->unfused && role != LANE_CPU};
    lf_finder_plan(self->finder, &plan);
    lf_lane_free(&self->lanes[role]);
    self->lanes[role].backend = lf_hardware_backend(hardware, kind, &plan, profile, error);
    return self->lanes[role].backend != NULL;
}

bool trial_run(const trial *job, lf_hardware *hardware, lf_backend_kind kind, trial_times *times,
               lf_error *error)
{
    *times = (trial_times){0};
    bench self = {.job = job,
                  .finder = lf_finder_create(job->templates, &job->search, &job->footage->format,
                                             hardware, (lf_notifier){0}, error)};
    bool ok = self.finder && open_lane(&self, LANE_TIMED, hardware, kind, false, error) &&
              (lf_chain_has_trait(&job->chain, LF_FROM_USER) ||
               (open_lane(&self, LANE_CPU, hardware, LF_BACKEND_CPU, false, error) &&
                check(&self, error))) &&
              time_frames(&self, LANE_TIMED, &times->frame, &times->kernels, error);
    if (ok)
        av_strlcpy(times->device, self.lanes[LANE_TIMED].backend->description,
                   sizeof times->device);
    // Profiling slows a device's queue, so it gets a run of its own.
    double slowed = 0;
    if (ok && kind == LF_BACKEND_GPU)
        ok = open_lane(&self, LANE_SECOND, hardware, kind, true, error) &&
             time_frames(&self, LANE_SECOND, &slowed, &times->kernels, error);
    if (ok && kind == LF_BACKEND_GPU && job->chain.count > 0 &&
        !hardware->device->info.shares_memory)
        ok = open_lane(&self, LANE_SECOND, hardware, kind, false, error) &&
             time_overlapped(&self, &times->overlapped, error);
    for (lane_role role = 0; role < LANE_COUNT; role++) {
        lf_lane_free(&self.lanes[role]);
        lf_matches_free(&self.matches[role]);
    }
    lf_finder_destroy(&self.finder);
    return ok;
}

double time_frame_copy(const footage *frames)
{
    const size_t size = frames->frames[0]->buf[0]->size;
    AVBufferRef *target = av_buffer_alloc(size);
    stopwatch watch = {.budget_ms = 50};
    while (target && stopwatch_running(&watch)) {
        const double start = lf_now_ms();
        memcpy(target->data, frames->frames[watch.runs % frames->count]->buf[0]->data, size);
        stopwatch_add(&watch, lf_now_ms() - start);
    }
    av_buffer_unref(&target);
    return stopwatch_median(&watch);
}
