// Finds faces, and reports the heads around them. docs/internals.md describes the steps.
#include "core/clock.h"
#include "detect/detector.h"
#include "detect/face/candidates.h"

// Of a face whose scale is 1.
enum { UNIT_HEIGHT = 100 };

// While the host judges one frame and waits for its close looks, a device surveys the next ones.
enum { MOST_LANES = 3 };

// From the model's box, which spans forehead and chin, to the head with its hair and ears. Each is
// a share of that box's height.
static const double above = 0.55, below = 0.18, half_width = 0.7, ellipse_growth = 1.15;

// What one frame needs while it is under way.
typedef struct {
    lf_yunet *yunet;
    bool is_on_gpu;            // and not on a device that is a CPU
    AVFrame *frame;            // null while the lane is idle
    lf_detect_request request; // that was submitted; it only tells whether another is the same
    // Other detectors use the request's upload meanwhile, so that gets this one only at the end.
    lf_upload upload;
    lf_sheets survey, looks;
    lf_sightings sightings;
    lf_candidates candidates;
    double submit_ms;
} lane;

typedef struct {
    const lf_detector_setup *setup;
    lf_model *model;
    lane host, device[MOST_LANES];
    int device_lanes; // that are ready
    lf_regions heads;
} detector;

static bool list_labels(const lf_detection_options *options, lf_labels *labels, lf_error *error)
{
    const bool is_ellipse = options->search.kinds.face_shape == LF_FACE_ELLIPSE;
    const lf_label face = {"face", .shapes = 1u << (is_ellipse ? LF_ELLIPSE : LF_BOX),
                           .id_series = LF_FACE_SERIES, .has_looks = true};
    return lf_list_push(labels, face, error);
}

static int same_label(const lf_detection_options *options, int index,
                      const lf_detection_options *other)
{
    return options->search.kinds.face_shape == other->search.kinds.face_shape ? index : -1;
}

static void release_frame(lane *self)
{
    lf_upload_free(&self->upload);
    av_frame_free(&self->frame);
}

static void free_lane(lane *self)
{
    // This waits for the device, which may still be reading the frame.
    lf_yunet_destroy(&self->yunet);
    release_frame(self);
    lf_sheets_free(&self->survey);
    lf_sheets_free(&self->looks);
    free(self->sightings.items);
    free(self->candidates.items);
    *self = (lane){0};
}

static void destroy(void *context)
{
    detector *self = context;
    free_lane(&self->host);
    for (int i = 0; i < MOST_LANES; i++)
        free_lane(&self->device[i]);
    free(self->heads.items);
    free(self);
}

// Takes the request's upload over, if that has anything.
static bool start_survey(lane *self, const lf_detect_request *request, lf_error *error)
{
    if (!lf_plan_survey(&self->survey, &request->frame, request->is_first, error) ||
        !((self->frame = av_frame_clone(request->frame.pixels)) || lf_fail_memory(error)))
        return false;
    self->request = *request;
    self->submit_ms = 0;
    if (request->upload && request->backend == LF_BACKEND_GPU)
        FFSWAP(lf_upload, self->upload, *request->upload);
    lf_yunet_start(self->yunet, (lf_yunet_work){self->frame, &self->upload, &self->survey});
    return true;
}

static bool look_closely(lane *self, lf_stage_times *times, lf_error *error)
{
    if (self->is_on_gpu)
        lf_round_up_looks(&self->looks);
    lf_yunet_start(self->yunet, (lf_yunet_work){self->frame, &self->upload, &self->looks});
    return lf_yunet_finish(self->yunet, &self->sightings, times, error);
}

// Takes a blank frame through, since the first run builds the kernels.
static bool warm_up(lane *self, const lf_format *format, lf_error *error)
{
    AVFrame *blank = lf_zeroed_frame(format, error);
    lf_stage_times times = {0};
    const bool ok =
        blank &&
        start_survey(self, &(lf_detect_request){.frame.pixels = blank, .backend = LF_BACKEND_GPU},
                     error) &&
        lf_yunet_finish(self->yunet, &self->sightings, &times, error) &&
        lf_plan_look(&self->looks, &(lf_face_place){.size = 1}, LF_AT_ALL_ANGLES, error) &&
        look_closely(self, &times, error);
    release_frame(self);
    av_frame_free(&blank);
    return ok;
}

static bool prepare_device(detector *self, lf_error *error)
{
    const lf_detector_setup *setup = self->setup;
    // PoCL 5 can abort when two queues run one kernel at different sizes.
    const int wanted =
        setup->looks_ahead && !setup->hardware->device->info.is_pocl_5 ? MOST_LANES : 1;
    bool ok = true;
    for (lane *own = self->device; ok && own < self->device + wanted; own++) {
        own->is_on_gpu = setup->hardware->device->info.is_gpu;
        own->yunet = lf_yunet_create(self->model, setup->hardware, true, setup->profile, error);
        ok = own->yunet != NULL;
    }
    // The other lanes find the kernels built.
    if (ok && warm_up(self->device, setup->format, error)) {
        self->device_lanes = wanted;
        return true;
    }
    for (int i = 0; i < wanted; i++)
        free_lane(&self->device[i]);
    return false;
}

static bool prepare(void *context, lf_backend_kind backend, lf_error *error)
{
    detector *self = context;
    if (backend == LF_BACKEND_GPU)
        return self->device_lanes > 0 || prepare_device(self, error);
    return self->host.yunet || (self->host.yunet = lf_yunet_create(
                                    self->model, self->setup->hardware, false, false, error));
}

static void *create(const lf_detector_setup *setup, lf_error *error)
{
    detector *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->setup = setup;
    // A run on the CPU learns of a missing runtime before it opens its outputs.
    if ((self->model = lf_model_get(setup->hardware, "yunet.onnx", "faces", error)) &&
        (setup->hardware->backend == LF_BACKEND_GPU || prepare(self, LF_BACKEND_CPU, error)))
        return self;
    destroy(self);
    return NULL;
}

static lf_search_cost cost(const void *context, lf_backend_kind backend)
{
    (void)context;
    return backend == LF_BACKEND_GPU ? LF_LIGHT_SEARCH : LF_HEAVY_SEARCH;
}

static int capacity(const void *context, lf_backend_kind backend)
{
    return backend == LF_BACKEND_GPU ? ((const detector *)context)->device_lanes : 1;
}

static lane *idle_lane(detector *self)
{
    for (int i = 0; i < self->device_lanes; i++)
        if (!self->device[i].frame)
            return &self->device[i];
    return NULL;
}

// Whatever goes wrong here goes wrong again when the frame is collected.
static void submit(void *context, const lf_detect_request *request)
{
    const double start = lf_now_ms();
    lane *own = request->backend == LF_BACKEND_GPU ? idle_lane(context) : NULL;
    if (own && start_survey(own, request, &(lf_error){0}))
        own->submit_ms = lf_now_ms() - start;
}

// The lane holds on to its frame, so no other frame can have those pixels.
static bool is_on(const lane *self, const lf_detect_request *request)
{
    const lf_detect_request *own = &self->request;
    return self->frame && self->frame->data[0] == request->frame.pixels->data[0] &&
           own->frame.index == request->frame.index && own->frame.time == request->frame.time &&
           own->is_first == request->is_first;
}

// The lane that is surveying the frame, after starting one if need be.
static lane *lane_for(detector *self, const lf_detect_request *request, lf_error *error)
{
    lane *own = &self->host;
    if (request->backend == LF_BACKEND_GPU) {
        for (int i = 0; i < self->device_lanes; i++)
            if (is_on(&self->device[i], request))
                return &self->device[i];
        own = idle_lane(self) ? idle_lane(self) : self->device;
    }
    // The frame that has to give way is surveyed again if it is ever collected.
    if (own->frame)
        (void)lf_yunet_finish(own->yunet, &own->sightings, &(lf_stage_times){0}, &(lf_error){0});
    release_frame(own);
    return start_survey(own, request, error) ? own : NULL;
}

static bool finish_search(lane *self, const lf_face_rules *rules, lf_stage_times *times,
                          lf_error *error)
{
    return lf_yunet_finish(self->yunet, &self->sightings, times, error) &&
           lf_candidates_choose(&self->candidates, &self->looks, &self->sightings, rules, error) &&
           (self->looks.sheets.count == 0 ||
            (look_closely(self, times, error) &&
             lf_candidates_judge(&self->candidates, &self->looks, &self->sightings, rules, error)));
}

// The upright box or ellipse around the head, however that is tilted.
static lf_region head_of(const lf_candidate *face, bool is_ellipse)
{
    const double angle = lf_angle_of_turn(face->place.turn);
    const lf_point up = {sin(angle), -cos(angle)};
    const double size = face->place.size, rise = (above - below) / 2 * size,
                 growth = is_ellipse ? ellipse_growth : 1, narrow = pow(half_width, 2),
                 excess = pow((1 + above + below) / 2, 2) - narrow, skew = fabs(up.x * up.y),
                 across = growth * size * sqrt(narrow + excess * (up.x * up.x + skew)),
                 down = growth * size * sqrt(narrow + excess * (up.y * up.y + skew));
    const lf_point middle = {face->place.centre.x + rise * up.x,
                             face->place.centre.y + rise * up.y};
    const int left = (int)floor(middle.x - across), top = (int)floor(middle.y - down);
    return (lf_region){.bounds = {left, top, (int)ceil(middle.x + across) - left + 1,
                                  (int)ceil(middle.y + down) - top + 1},
                       .is_ellipse = is_ellipse,
                       .score = round(face->score * 1e4) / 1e4,
                       .scale = size / UNIT_HEIGHT};
}

static bool report(detector *self, const lf_candidates *faces, const lf_timed_frame *frame,
                   double limit, lf_detections *found, lf_error *error)
{
    const lf_search_options *options = &self->setup->options->search;
    lf_regions *heads = &self->heads;
    heads->count = 0;
    bool ok = true;
    for (int i = 0; ok && i < faces->count; i++)
        ok = lf_list_push(
            heads, head_of(&faces->items[i], options->kinds.face_shape == LF_FACE_ELLIPSE), error);
    if (heads->count > 1)
        qsort(heads->items, (size_t)heads->count, sizeof(lf_region), lf_best_first);
    for (int i = 0; ok && i < heads->count; i++) {
        const lf_region head = heads->items[i];
        if (head.score < limit)
            ok = lf_list_push(&found->misses, ((lf_miss){head, .min_score = limit}), error);
        else if (i < options->max_hits)
            ok = lf_list_push(&found->hits, head, error);
        else
            lf_shortfall_set(&found->shortfall, frame, "there are more", "raise it",
                             "has more faces than {{max_hits}} %d", options->max_hits);
    }
    return ok;
}

static bool collect(void *context, const lf_detect_request *request, lf_detections *found,
                    lf_error *error)
{
    detector *self = context;
    if (!prepare(self, request->backend, error))
        return false;
    const double start = lf_now_ms();
    lane *own = lane_for(self, request, error);
    if (!own)
        return false;
    const lf_search_options *options = &self->setup->options->search;
    const lf_rect picture = lf_frame_bounds(request->frame.pixels);
    const lf_face_rules rules = {picture, options->area.w ? options->area : picture,
                                 options->kinds.face_score > 0 ? options->kinds.face_score
                                                               : LF_USUAL_FACE_SCORE,
                                 request->is_first};
    lf_stage_times times = {0};
    const bool ok = finish_search(own, &rules, &times, error) &&
                    report(self, &own->candidates, &request->frame, rules.min_score, found, error);
    if (ok && request->upload && own->upload.planes > request->upload->planes)
        FFSWAP(lf_upload, own->upload, *request->upload);
    release_frame(own);
    const bool is_timed = own != &self->host && self->setup->profile;
    times.ms[is_timed ? LF_STAGE_HOST : LF_STAGE_MODEL] +=
        fmax(own->submit_ms + lf_now_ms() - start - lf_total_ms(&times), 0);
    lf_add_times(&found->times, &times);
    return ok;
}

const lf_detector_kind lf_face_detector = {.names = (const char *const[]){"faces", NULL},
                                           .create = create,
                                           .destroy = destroy,
                                           .collect = collect,
                                           .list_labels = list_labels,
                                           .same_label = same_label,
                                           .prepare = prepare,
                                           .cost = cost,
                                           .capacity = capacity,
                                           .submit = submit};
