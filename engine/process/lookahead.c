#include "process/lookahead.h"

#include "frame/device_pixels.h"

#include <pthread.h>
#include <semaphore.h>

// With more patterns the device is busy anyway, and the copies would take much memory.
enum { MOST_SEARCHERS = 3, THREADS_PER_SEARCHER = 4, MOST_PATTERNS = 256 };

// A thread with its own detectors, backend and workers.
typedef struct {
    const lf_lookahead_options *options;
    pthread_t thread;
    sem_t sent, done;
    lf_hardware hardware;
    AVFrame *frame; // null, when sent, ends the thread
    double floors[LF_MAX_TEMPLATES];
    lf_early_detections result;
    bool has_result;
} searcher;

struct lf_lookahead {
    lf_lookahead_options options;
    searcher searchers[MOST_SEARCHERS];
    int count;
    int64_t sent, received;
};

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue; // a signal came
}

static bool is_ordinary(const AVFrame *frame)
{
    const lf_appearance appearance = lf_appearance_of(frame);
    return !lf_frame_device_pixels(frame) && lf_appearance_equal(&appearance, &LF_PLAIN_APPEARANCE);
}

static bool detect(searcher *self, lf_detectors *detectors, lf_backend *backend, lf_error *error)
{
    lf_stage_times *times = &self->result.times;
    *times = (lf_stage_times){0};
    const double start = lf_backend_host_clock(backend);
    const lf_detect_request request = {{self->frame, -1, lf_frame_time(self->frame), 0},
                                       backend,
                                       times,
                                       &self->options->search,
                                       self->options->floors ? self->floors : NULL};
    const bool ok = lf_detectors_run(detectors, &request, &self->result.found, error);
    times->ms[LF_STAGE_HOST] += lf_backend_host_clock(backend) - start;
    return lf_backend_finish(backend, NULL, times, error) && ok;
}

static void *search(void *argument)
{
    searcher *self = argument;
    lf_error error;
    self->hardware.workers = lf_workers_create(THREADS_PER_SEARCHER, &error);
    lf_detectors *detectors = self->hardware.workers ? lf_detectors_copy(self->options->detectors,
                                                                         &self->hardware, &error)
                                                     : NULL;
    lf_backend *backend = NULL;
    if (detectors) {
        lf_workers_stop_spinning(self->hardware.workers);
        const lf_plan plan = lf_detectors_plan(detectors);
        backend = lf_hardware_backend(&self->hardware, LF_BACKEND_GPU, &plan,
                                      self->options->profile, &error);
    }
    for (wait_for(&self->sent); self->frame; wait_for(&self->sent)) {
        const bool tries = backend && is_ordinary(self->frame);
        const bool ok = tries && detect(self, detectors, backend, &error);
        if (tries && !ok)
            lf_backend_destroy(&backend);
        // A shortfall names its frame, which only the processor can.
        self->has_result = ok && !self->result.found.shortfall.cause[0];
        sem_post(&self->done);
    }
    lf_backend_destroy(&backend);
    lf_detectors_release(&detectors);
    lf_workers_destroy(&self->hardware.workers);
    return NULL;
}

static bool start(searcher *self, const lf_lookahead_options *options)
{
    *self = (searcher){.options = options, .hardware = *options->hardware};
    sem_init(&self->sent, 0, 0);
    sem_init(&self->done, 0, 0);
    return pthread_create(&self->thread, NULL, search, self) == 0;
}

lf_lookahead *lf_lookahead_create(const lf_lookahead_options *options)
{
    const int wanted =
        FFMIN(lf_workers_count(options->hardware->workers) / THREADS_PER_SEARCHER, MOST_SEARCHERS);
    const lf_plan plan = lf_detectors_plan(options->detectors);
    const int patterns = plan.pattern_count + plan.edge_pattern_count;
    lf_error error;
    lf_lookahead *self = wanted > 1 && patterns > 1 && patterns <= MOST_PATTERNS &&
                                 lf_detectors_are_stateless(options->detectors)
                             ? lf_alloc(1, sizeof *self, &error)
                             : NULL;
    if (!self)
        return NULL;
    self->options = *options;
    while (self->count < wanted && start(&self->searchers[self->count], &self->options))
        self->count++;
    if (self->count < wanted)
        lf_lookahead_destroy(&self);
    return self;
}

void lf_lookahead_destroy(lf_lookahead **lookahead)
{
    lf_lookahead *self = *lookahead;
    if (!self)
        return;
    while (!lf_lookahead_is_empty(self)) {
        const lf_early_detections *ignored = NULL;
        AVFrame *frame = lf_lookahead_receive(self, &ignored);
        av_frame_free(&frame);
    }
    for (int i = 0; i < self->count; i++)
        sem_post(&self->searchers[i].sent);
    for (searcher *own = self->searchers; own < self->searchers + self->count; own++) {
        pthread_join(own->thread, NULL);
        sem_destroy(&own->sent);
        sem_destroy(&own->done);
        lf_detections_free(&own->result.found);
    }
    free(self);
    *lookahead = NULL;
}

bool lf_lookahead_is_empty(const lf_lookahead *lookahead)
{
    return lookahead->sent == lookahead->received;
}

bool lf_lookahead_is_full(const lf_lookahead *lookahead)
{
    return lookahead->sent - lookahead->received == lookahead->count;
}

void lf_lookahead_send(lf_lookahead *lookahead, AVFrame *frame)
{
    searcher *own = &lookahead->searchers[lookahead->sent++ % lookahead->count];
    own->frame = frame;
    if (lookahead->options.floors)
        memcpy(own->floors, lookahead->options.floors, sizeof own->floors);
    sem_post(&own->sent);
}

AVFrame *lf_lookahead_receive(lf_lookahead *lookahead, const lf_early_detections **detections)
{
    searcher *own = &lookahead->searchers[lookahead->received++ % lookahead->count];
    wait_for(&own->done);
    *detections = own->has_result ? &own->result : NULL;
    AVFrame *frame = own->frame;
    own->frame = NULL;
    return frame;
}
