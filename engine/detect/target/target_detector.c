// Reports each thing that the user has pointed at, in the frame in which they did. The tracker and
// the leads then take it both ways, through `relocate`.
#include "detect/detector.h"
#include "detect/target/pursuit.h"
#include "media/timed_frame.h"

#include <stdatomic.h>

enum { BACKWARD = 0, FORWARD = 1 };

// In seconds. A live source has gone on a little by the time that the target is given.
static const double longest_delay = 0.5, time_tolerance = 1e-6;

// Detectors that replace each other share it, so that a change of settings loses no target.
typedef struct {
    atomic_int references;
    bool has_begun;
    double begin_time;
    lf_pursuit pursuits[2];
} progress;

typedef struct {
    const lf_detector_setup *setup;
    const lf_targets *targets;
    progress *progress[LF_MOST_TARGETS];
    lf_nanotrack *host, *device;
    lf_backend_kind backend; // of the last request
    lf_error device_failure; // in `relocate`, which the next request reports
} detector;

static bool is_wanted(const lf_detection_options *options)
{
    return options->queries.targets.count > 0;
}

static bool list_labels(const lf_detection_options *options, lf_labels *labels, lf_error *error)
{
    (void)options;
    const lf_label label = {"track", .shapes = 1u << LF_BOX, .id_series = LF_TARGET_SERIES,
                            .is_pointed_at = true};
    return lf_list_push(labels, label, error);
}

// A region's variant is the place of its target in the list, which must therefore not change.
static int same_label(const lf_detection_options *options, int label,
                      const lf_detection_options *other)
{
    return lf_targets_begin(&options->queries.targets, &other->queries.targets) ? label : -1;
}

static void release(progress *self)
{
    if (self && --self->references == 0)
        free(self);
}

static void destroy(void *context)
{
    detector *self = context;
    for (int i = 0; i < self->targets->count; i++)
        release(self->progress[i]);
    lf_nanotrack_destroy(&self->host);
    lf_nanotrack_destroy(&self->device);
    free(self);
}

static bool prepare(void *context, lf_backend_kind backend, lf_error *error)
{
    detector *self = context;
    const bool on_device = backend == LF_BACKEND_GPU;
    lf_nanotrack **own = on_device ? &self->device : &self->host;
    return *own || (*own = lf_nanotrack_create(self->setup->hardware, on_device, error));
}

static bool add_target(detector *self, int index, lf_error *error)
{
    const lf_rect bounds = self->targets->items[index].bounds,
                  picture = lf_format_bounds(self->setup->format);
    if (lf_rect_area(lf_rect_intersect(bounds, picture)) == 0)
        return lf_fail(error, "{{track}} %d,%d,%d,%d lies outside the %dx%d picture", bounds.x,
                       bounds.y, bounds.w, bounds.h, picture.w, picture.h);
    if (!(self->progress[index] = lf_alloc(1, sizeof(progress), error)))
        return false;
    self->progress[index]->references = 1;
    return true;
}

static void *create(const lf_detector_setup *setup, lf_error *error)
{
    detector *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->setup = setup;
    self->targets = &setup->options->queries.targets;
    bool ok = setup->hardware->backend == LF_BACKEND_GPU
                  ? lf_nanotrack_check_models(setup->hardware, error)
                  : prepare(self, LF_BACKEND_CPU, error);
    for (int i = 0; ok && i < self->targets->count; i++)
        ok = add_target(self, i, error);
    if (ok)
        return self;
    destroy(self);
    return NULL;
}

static void inherit(void *context, const void *earlier)
{
    detector *self = context;
    const detector *old = earlier;
    if (same_label(old->setup->options, 0, self->setup->options) < 0)
        return;
    for (int i = 0; i < old->targets->count; i++) {
        release(self->progress[i]);
        self->progress[i] = old->progress[i];
        self->progress[i]->references++;
    }
}

static lf_search_cost cost(const void *context, lf_backend_kind backend)
{
    (void)context;
    (void)backend;
    return LF_SEQUENTIAL_SEARCH;
}

static bool is_in_span(const lf_target *target, double start, double end)
{
    return end > target->start + time_tolerance && start < target->end - time_tolerance;
}

static bool begin(detector *self, int index, const lf_detect_request *request, lf_error *error)
{
    progress *own = self->progress[index];
    lf_upload upload = {0};
    const lf_pursuit_frame frame = {request->backend == LF_BACKEND_GPU ? self->device : self->host,
                                    request->frame.pixels, &upload};
    const lf_rect bounds = lf_rect_intersect(self->targets->items[index].bounds,
                                             lf_frame_bounds(request->frame.pixels));
    own->has_begun = lf_pursuit_begin(own->pursuits, frame, bounds, error);
    own->begin_time = request->frame.time;
    own->pursuits[FORWARD] = own->pursuits[BACKWARD];
    lf_upload_free(&upload);
    return own->has_begun;
}

static bool collect_target(detector *self, int index, const lf_detect_request *request,
                           lf_detections *found, lf_error *error)
{
    const lf_target *target = &self->targets->items[index];
    progress *own = self->progress[index];
    const double time = request->frame.time, end = lf_frame_end(&request->frame);
    const bool has_come = end > target->time + time_tolerance || time >= target->time;
    own->has_begun &= request->succession != LF_JUMP || time == own->begin_time;
    if (own->has_begun ? time == own->begin_time
                       : has_come && (time <= target->time + time_tolerance ||
                                      (request->succession != LF_JUMP && !request->is_first &&
                                       time < target->time + longest_delay) ||
                                      (request->frame.index == 0 && target->time == 0 &&
                                       time < longest_delay))) {
        lf_region hit = {.variant = index};
        if (!begin(self, index, request, error))
            return false;
        lf_pursuit_cover(own->pursuits, &hit);
        return lf_list_push(&found->hits, hit, error);
    }
    if (own->has_begun || !is_in_span(target, time, end))
        return true;
    if (has_come)
        lf_shortfall_set(&found->shortfall, &request->frame, "it is not followed there",
                         "begin at that time or earlier",
                         "was reached without passing %.2f s, from where {{track}} follows",
                         target->time);
    else if (!request->looks_back)
        lf_shortfall_set(&found->shortfall, &request->frame, "it is not followed there",
                         "give a file, or follow only forward, as in @2:2-",
                         "comes before %.2f s, and {{track}} cannot follow backward in this input",
                         target->time);
    return true;
}

static bool collect(void *context, const lf_detect_request *request, lf_detections *found,
                    lf_error *error)
{
    detector *self = context;
    if (request->backend == LF_BACKEND_GPU && self->device_failure.message[0]) {
        *error = self->device_failure;
        return false;
    }
    self->backend = request->backend;
    bool ok = prepare(self, request->backend, error);
    for (int i = 0; ok && i < self->targets->count; i++)
        ok = collect_target(self, i, request, found, error);
    return ok;
}

static void conclude(const void *context, lf_shortfall *shortfall)
{
    const detector *self = context;
    for (int i = 0; i < self->targets->count; i++)
        if (!self->progress[i]->has_begun)
            lf_shortfall_set(shortfall, NULL, "nothing is followed from there",
                             "give an earlier time",
                             "the input ends before %.2f s, from where {{track}} follows",
                             self->targets->items[i].time);
}

// The tracker cannot move a frame to another backend, so the host stands in until the next one.
static bool step(detector *self, lf_pursuit *pursuit, const AVFrame *frame, lf_upload *upload,
                 lf_error *error)
{
    if (self->backend == LF_BACKEND_GPU && !self->device_failure.message[0]) {
        if (lf_pursuit_step(pursuit, (lf_pursuit_frame){self->device, frame, upload}, error))
            return true;
        if (error->kind != LF_ERROR_DEVICE)
            return false;
        self->device_failure = *error;
    }
    return prepare(self, LF_BACKEND_CPU, error) &&
           lf_pursuit_step(pursuit, (lf_pursuit_frame){self->host, frame, upload}, error);
}

// Another target that was given in this frame takes over if it is clearly the same thing, or if it
// lies in the box of this one while that is doubted.
static bool is_corrected(const detector *self, const lf_region *region, double time)
{
    for (int i = 0; i < self->targets->count; i++) {
        const lf_overlap overlap = lf_rect_overlap(region->bounds, self->targets->items[i].bounds);
        if (i != region->variant && self->progress[i]->has_begun &&
            self->progress[i]->begin_time == time &&
            (region->is_doubted ? overlap.shared > overlap.second / 2
                                : lf_iou_exceeds(overlap, 0.45)))
            return true;
    }
    return false;
}

static bool relocate(void *context, const AVFrame *frame, lf_regions *regions,
                     const lf_search_options *search, lf_error *error)
{
    (void)search;
    detector *self = context;
    const lf_timed_frame timed = lf_timed_frame_of(frame, -1);
    lf_upload upload = {0};
    bool ok = true;
    for (lf_region *region = regions->items; ok && region < regions->items + regions->count;
         region++) {
        if (region->label != 0 || !self->progress[region->variant]->has_begun)
            continue;
        progress *own = self->progress[region->variant];
        lf_pursuit *pursuit = &own->pursuits[timed.time > own->begin_time ? FORWARD : BACKWARD];
        pursuit->has_ended |=
            !is_in_span(&self->targets->items[region->variant], timed.time, lf_frame_end(&timed));
        // It may be asked about one frame several times.
        ok = pursuit->has_ended || pursuit->time == timed.time ||
             step(self, pursuit, frame, &upload, error);
        lf_region moved = *region;
        lf_pursuit_cover(pursuit, &moved);
        moved.state = LF_KEPT;
        pursuit->has_ended |= is_corrected(self, &moved, timed.time);
        *region = pursuit->has_ended ? *region : moved;
    }
    lf_upload_free(&upload);
    return ok;
}

const lf_detector_kind lf_target_detector = {.is_wanted = is_wanted,
                                             .create = create,
                                             .destroy = destroy,
                                             .collect = collect,
                                             .list_labels = list_labels,
                                             .same_label = same_label,
                                             .inherit = inherit,
                                             .prepare = prepare,
                                             .cost = cost,
                                             .conclude = conclude,
                                             .relocate = relocate};
