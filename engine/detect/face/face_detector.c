// Finds faces with YuNet, and reports the heads around them.
#include "core/clock.h"
#include "detect/detector.h"
#include "infer/network.h"
#include "infer/views.h"
#include "search/nms.h"

// The model knows faces of about 10 to 300 pixels, so it also gets the frame at a quarter of its
// size, and so on. It misses a face that a side cuts in half, unless a mirror completes it.
enum { GRID = 32, MIRRORED = 32, SHRINKING = 4, SHORTEST_SHRUNK_SIDE = 96 };
enum { STRIDES = 3 };

// Of a face whose scale is 1.
enum { UNIT_HEIGHT = 100 };

static const double usual_score = 0.7;

// From the model's box, which spans forehead and chin, to the head with its hair and ears. Each is
// a share of that box's height.
static const double above = 0.45, below = 0.12, half_width = 0.62, ellipse_growth = 1.15;

typedef struct {
    const lf_hardware *hardware;
    lf_search_options options;
    lf_rect area;
    lf_model *model;
    lf_network *network;
    lf_sampler sampler;
    lf_regions candidates, heads; // the latter best first
} detector;

// The frame at one size.
typedef struct {
    const AVFrame *frame;
    lf_size size, padded;
} level;

static bool list_labels(const lf_detection_options *options, lf_labels *labels, lf_error *error)
{
    const bool is_ellipse = options->search.kinds.face_shape == LF_FACE_ELLIPSE;
    const lf_label face = {"face", .shapes = 1u << (is_ellipse ? LF_ELLIPSE : LF_BOX),
                           .id_series = 0, .has_looks = true};
    return lf_list_push(labels, face, error);
}

static int same_label(const lf_detection_options *options, int index,
                      const lf_detection_options *other)
{
    return options->search.kinds.face_shape == other->search.kinds.face_shape ? index : -1;
}

static void destroy(void *context)
{
    detector *self = context;
    lf_network_destroy(&self->network);
    lf_model_close(&self->model);
    free(self->heads.items);
    free(self->candidates.items);
    lf_sampler_free(&self->sampler);
    free(self);
}

static void *create(const lf_detector_setup *setup, lf_error *error)
{
    detector *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->hardware = setup->hardware;
    self->options = setup->options->search;
    self->area = self->options.area.w ? self->options.area : lf_format_bounds(setup->format);
    self->sampler.workers = setup->hardware->workers;
    if ((self->model = lf_model_open(setup->hardware, "yunet.onnx", error)) &&
        (self->network = lf_network_create(self->model, NULL, error)))
        return self;
    destroy(self);
    return NULL;
}

// `centre` and the sides are the face's, in the frame's pixels.
static bool add_candidate(detector *self, lf_point centre, double width, double height,
                          double score, lf_error *error)
{
    const lf_rect area = self->area;
    // What lies mostly beyond a side is the mirror image of a face.
    if (fabs(centre.x - area.x - area.w / 2.0) > area.w / 2.0 + width / 4 ||
        fabs(centre.y - area.y - area.h / 2.0) > area.h / 2.0 + height / 4)
        return true;
    const bool is_ellipse = self->options.kinds.face_shape == LF_FACE_ELLIPSE;
    // One that lies on its side is wider than high.
    const double size = fmin(fmax(height, width), 4 * LF_MAX_SIDE),
                 growth = is_ellipse ? ellipse_growth : 1,
                 middle = centre.y - (above - below) / 2 * size,
                 across = growth * half_width * size,
                 down = growth * (1 + above + below) / 2 * size;
    const int left = (int)floor(centre.x - across), top = (int)floor(middle - down);
    const lf_region head = {.bounds = {left, top, (int)ceil(centre.x + across) - left + 1,
                                       (int)ceil(middle + down) - top + 1},
                            .is_ellipse = is_ellipse,
                            .score = round(score * 1e4) / 1e4,
                            .scale = size / UNIT_HEIGHT};
    return lf_list_push(&self->candidates, head, error);
}

static bool read_stride(detector *self, const level *seen, int stride, const lf_tensor outputs[3],
                        lf_error *error)
{
    const double across = (double)seen->frame->width / seen->size.width,
                 down = (double)seen->frame->height / seen->size.height;
    const int columns = seen->padded.width / stride;
    bool ok = true;
    for (int i = 0; ok && i < outputs[0].shape.sides[0]; i++) {
        const double product = (double)outputs[0].values[i] * outputs[1].values[i];
        if (product < LF_FAINTEST_FACE * LF_FAINTEST_FACE)
            continue;
        const float *box = &outputs[2].values[(ptrdiff_t)4 * i];
        const int column = i % columns, row = i / columns;
        const lf_point centre = {((column + (double)box[0]) * stride - MIRRORED) * across,
                                 (row + (double)box[1]) * stride * down};
        ok = add_candidate(self, centre, exp((double)box[2]) * stride * across,
                           exp((double)box[3]) * stride * down, sqrt(product), error);
    }
    return ok;
}

static bool search_level(detector *self, const AVFrame *frame, lf_size size, lf_error *error)
{
    static const char *const names[STRIDES * 3] = {
        "cls_8", "obj_8", "bbox_8", "cls_16", "obj_16", "bbox_16", "cls_32", "obj_32", "bbox_32"};
    level own = {
        frame, size,
        .padded = {lf_round_up(size.width + 2 * MIRRORED, GRID), lf_round_up(size.height, GRID)}};
    const double across = (double)frame->width / size.width;
    const lf_view view = {.place = {0, 0, own.padded.width, own.padded.height},
                          .to_frame = {{across, 0, -MIRRORED * across, 0,
                                        (double)frame->height / size.height, 0, 0, 0, 1}}};
    const lf_input_layout layout = {LF_BGR, 255, 1, own.padded, &view, 1};
    const int cells = own.padded.width * own.padded.height / 64;
    lf_tensor input = {.name = "input"}, outputs[STRIDES * 3];
    for (int i = 0; i < STRIDES * 3; i++)
        outputs[i] = (lf_tensor){names[i], .shape = {2, {cells >> i / 3 * 2, i % 3 == 2 ? 4 : 1}}};
    bool ok = lf_sampler_run(&self->sampler, frame, NULL, &layout, &input, error) &&
              lf_network_run(self->network, &input, 1, outputs, STRIDES * 3, error);
    for (int i = 0; ok && i < STRIDES; i++)
        ok = read_stride(self, &own, 8 << i, &outputs[3 * i], error);
    return ok;
}

static bool find_heads(detector *self, const AVFrame *frame, lf_regions *heads, lf_error *error)
{
    lf_regions *candidates = &self->candidates;
    candidates->count = heads->count = 0;
    bool ok = true;
    for (int factor = 1;
         ok && (factor == 1 || FFMIN(frame->width, frame->height) >= factor * SHORTEST_SHRUNK_SIDE);
         factor *= SHRINKING)
        ok = lf_workers_may_go_on(self->hardware->workers, error) &&
             search_level(self, frame, (lf_size){frame->width / factor, frame->height / factor},
                          error);
    if (candidates->count > 1)
        qsort(candidates->items, (size_t)candidates->count, sizeof(lf_region), lf_best_first);
    // Neighbouring heads overlap much more than their faces do, hence the high limit.
    lf_nms nms = {0};
    ok = ok && lf_nms_init(&nms, (lf_nms_rule){.max_iou = 0.5},
                           (lf_size){frame->width, frame->height}, candidates->count, error);
    for (int i = 0; ok && i < candidates->count; i++)
        if (lf_nms_keep(&nms, lf_nms_box_of(&candidates->items[i])))
            ok = lf_list_push(heads, candidates->items[i], error);
    lf_nms_free(&nms);
    return ok;
}

static bool collect(void *context, const lf_detect_request *request, lf_detections *found,
                    lf_error *error)
{
    detector *self = context;
    const double start = lf_now_ms(), given = self->options.kinds.face_score,
                 limit = given > 0 ? given : usual_score;
    bool ok = find_heads(self, request->frame.pixels, &self->heads, error);
    found->times.ms[LF_STAGE_MODEL] += lf_now_ms() - start;
    for (int i = 0; ok && i < self->heads.count; i++) {
        const lf_region head = self->heads.items[i];
        if (head.score < limit)
            ok = lf_list_push(&found->misses, ((lf_miss){head, .min_score = limit}), error);
        else if (i < self->options.max_hits)
            ok = lf_list_push(&found->hits, head, error);
        else
            lf_shortfall_set(&found->shortfall, &request->frame, "there are more", "raise it",
                             "has more faces than {{max_hits}} %d", self->options.max_hits);
    }
    return ok;
}

const lf_detector_kind lf_face_detector = {.name = "faces",
                                           .create = create,
                                           .destroy = destroy,
                                           .collect = collect,
                                           .list_labels = list_labels,
                                           .same_label = same_label};
