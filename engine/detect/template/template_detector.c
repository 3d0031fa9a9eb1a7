// Finds the templates. On a GPU, the device and the host take turns at each frame, and refining one
// match cannot be spread over threads. So where frames can be submitted ahead, several lanes each
// search a frame of their own.
#include "core/threads.h"
#include "detect/template/template_search.h"
#include "frame/device_pixels.h"

#include <semaphore.h>

// With more patterns the device is busy anyway, and the lanes' copies would take much memory.
enum { MOST_LANES = 3, THREADS_PER_LANE = 4, MOST_PATTERNS = 256 };

// Correlating a frame with so many patterns takes a few times as long as decoding it.
enum { FEW_PATTERNS = 8 };

// A thread with its own search and workers.
typedef struct {
    lf_detector_setup setup;
    lf_hardware hardware;
    pthread_t thread;
    sem_t submitted, done;
    lf_detect_request request; // it owns the frame, which is null while the lane is idle
    lf_search_options options;
    lf_floors floors;
    lf_detections found;
    bool has_succeeded;
} lane;

typedef struct {
    const lf_detector_setup *setup;
    lf_template_search *search; // for the caller's thread
    lane lanes[MOST_LANES];
    int lane_count;
} detector;

static bool is_wanted(const lf_detection_options *options)
{
    return options->templates.count > 0;
}

static bool list_labels(const lf_detection_options *options, lf_labels *labels, lf_error *error)
{
    bool ok = true;
    for (int i = 0; ok && i < options->templates.count; i++) {
        const lf_template *image = &options->templates.items[i];
        const lf_search_options own = lf_template_options(image, &options->search);
        const lf_label label = {
            image->name,
            {image->is_transparent ? image->planes[LF_ALPHA] : NULL, image->width, image->height},
            .shapes = 1u << (lf_search_gives_corners(&own) ? LF_QUAD : LF_BOX),
            .id_series = LF_TEMPLATE_SERIES};
        ok = lf_list_push(labels, label, error);
    }
    return ok;
}

static int same_label(const lf_detection_options *options, int index,
                      const lf_detection_options *other)
{
    return lf_search_alike(&options->search, &other->search) &&
                   index < lf_templates_common(&options->templates, &other->templates)
               ? index
               : -1;
}

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue; // a signal came
}

// After a failure, the lane leaves its frames to the caller's thread, which reports the cause.
static void *run_lane(void *argument)
{
    lane *self = argument;
    lf_error error;
    lf_template_search *search = lf_template_search_create(&self->setup, &error);
    bool ok = search && lf_template_search_prepare(search, LF_BACKEND_GPU, &error);
    for (wait_for(&self->submitted); self->request.frame.pixels; wait_for(&self->submitted)) {
        self->has_succeeded = ok =
            ok && lf_template_search_run(search, &self->request, &self->found, &error);
        sem_post(&self->done);
    }
    lf_template_search_destroy(&search);
    return NULL;
}

static void start_lanes(detector *self)
{
    const lf_hardware *hardware = self->setup->hardware;
    const lf_search_plan plan = lf_template_search_plan(self->search);
    const int wanted = FFMIN(lf_workers_count(hardware->workers) / THREADS_PER_LANE, MOST_LANES),
              patterns = plan.pattern_count + plan.edge_pattern_count;
    while (wanted > 1 && patterns > 1 && patterns <= MOST_PATTERNS && self->lane_count < wanted) {
        lane *own = &self->lanes[self->lane_count];
        *own = (lane){.setup = *self->setup};
        own->setup.hardware = &own->hardware;
        sem_init(&own->submitted, 0, 0);
        sem_init(&own->done, 0, 0);
        lf_error ignored;
        if (!lf_hardware_share(&own->hardware, hardware, THREADS_PER_LANE, &ignored) ||
            !lf_start_thread(&own->thread, run_lane, own, &ignored)) {
            lf_hardware_close(&own->hardware);
            return;
        }
        self->lane_count++;
    }
}

static void finish_frame(lane *self)
{
    if (self->request.frame.pixels)
        wait_for(&self->done);
    av_frame_free((AVFrame **)&self->request.frame.pixels);
}

static void destroy(void *context)
{
    detector *self = context;
    for (lane *own = self->lanes; own < self->lanes + self->lane_count; own++) {
        finish_frame(own);
        sem_post(&own->submitted);
    }
    for (lane *own = self->lanes; own < self->lanes + self->lane_count; own++) {
        pthread_join(own->thread, NULL);
        lf_hardware_close(&own->hardware);
        sem_destroy(&own->submitted);
        sem_destroy(&own->done);
        lf_detections_free(&own->found);
    }
    lf_template_search_destroy(&self->search);
    free(self);
}

static void *create(const lf_detector_setup *setup, lf_error *error)
{
    detector *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->setup = setup;
    if ((self->search = lf_template_search_create(setup, error)))
        return self;
    destroy(self);
    return NULL;
}

static bool prepare(void *context, lf_backend_kind backend, lf_error *error)
{
    detector *self = context;
    // This comes first, so that the lanes find the kernels compiled and tuned.
    if (!lf_template_search_prepare(self->search, backend, error))
        return false;
    if (backend == LF_BACKEND_GPU && self->setup->looks_ahead)
        start_lanes(self);
    return true;
}

static lf_search_cost cost(const void *context, lf_backend_kind backend)
{
    const lf_search_plan plan = lf_template_search_plan(((const detector *)context)->search);
    int at_full_size = 0;
    for (int i = 0; i < plan.pattern_count; i++)
        at_full_size += plan.patterns[i].shift == 0;
    return plan.pattern_count > MOST_PATTERNS                         ? LF_HUGE_SEARCH
           : plan.edge_pattern_count > 0                              ? LF_SERIAL_SEARCH
           : at_full_size > FEW_PATTERNS && backend != LF_BACKEND_GPU ? LF_HEAVY_SEARCH
                                                                      : LF_LIGHT_SEARCH;
}

static int capacity(const void *context, lf_backend_kind backend)
{
    return backend == LF_BACKEND_GPU ? ((const detector *)context)->lane_count : 1;
}

// Null if no lane can take the frame. Only one thread at a time may fetch pixels from a device.
static lane *lane_for(detector *self, const lf_detect_request *request)
{
    return self->lane_count > 0 && request->backend == LF_BACKEND_GPU &&
                   !lf_frame_device_pixels(request->frame.pixels)
               ? &self->lanes[request->frame.index % self->lane_count]
               : NULL;
}

static void submit(void *context, const lf_detect_request *request)
{
    lane *own = lane_for(context, request);
    if (!own || own->request.frame.pixels)
        return;
    lf_detections_free(&own->found);
    own->options = *request->search;
    if (request->floors)
        own->floors = *request->floors;
    own->request =
        (lf_detect_request){request->frame, .backend = request->backend, .search = &own->options,
                            .floors = request->floors ? &own->floors : NULL};
    if ((own->request.frame.pixels = av_frame_clone(request->frame.pixels)))
        sem_post(&own->submitted);
}

static bool collect(void *context, const lf_detect_request *request, lf_detections *found,
                    lf_error *error)
{
    detector *self = context;
    lane *own = lane_for(self, request);
    const bool was_submitted =
        own && own->request.frame.pixels && own->request.frame.index == request->frame.index;
    if (was_submitted)
        finish_frame(own);
    if (!was_submitted || !own->has_succeeded)
        return lf_template_search_run(self->search, request, found, error);
    lf_add_times(&found->times, &own->found.times);
    if (own->found.shortfall.cause[0])
        found->shortfall = own->found.shortfall;
    return lf_list_append(&found->hits, &own->found.hits, error) &&
           lf_list_append(&found->misses, &own->found.misses, error);
}

static void forget(void *context, lf_backend_kind backend)
{
    lf_template_search_forget(((detector *)context)->search, backend);
}

static bool relocate(void *context, const AVFrame *frame, lf_regions *regions,
                     const lf_search_options *search, lf_error *error)
{
    return lf_template_search_relocate(((detector *)context)->search, frame, regions, search,
                                       error);
}

const lf_detector_kind lf_template_detector = {.is_wanted = is_wanted,
                                               .create = create,
                                               .destroy = destroy,
                                               .collect = collect,
                                               .uses_appearance = true,
                                               .list_labels = list_labels,
                                               .same_label = same_label,
                                               .prepare = prepare,
                                               .cost = cost,
                                               .capacity = capacity,
                                               .submit = submit,
                                               .forget = forget,
                                               .relocate = relocate};
