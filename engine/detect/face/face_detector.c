#include "detect/face/face_detector.h"

#include "core/clock.h"
#include "frame/device_pixels.h"
#include "infer/model_input.h"
#include "infer/network.h"

// The model knows faces of about 10 to 300 pixels, so it also gets the frame at a quarter of its
// size, and so on. It misses a face that a side cuts in half, unless a mirror completes it.
enum { GRID = 32, MIRRORED = 32, SHRINKING = 4, SHORTEST_SHRUNK_SIDE = 96 };
enum { STRIDES = 3, REMEMBERED_FRAMES = 32, TASK_ROWS = 32 };

// From the model's box, which spans forehead and chin, to the head with its hair and ears. Each is
// a share of that box's height.
static const double above = 0.45, below = 0.12, half_width = 0.62, ellipse_growth = 1.15;

typedef struct {
    int64_t timestamp;
    lf_regions heads; // best first
} sighting;

typedef struct {
    const lf_hardware *hardware;
    lf_search_options options;
    lf_rect area;
    lf_network *network;
    lf_scratch_block input;
    lf_regions candidates;
    // For following, forwards and back.
    sighting recent[REMEMBERED_FRAMES];
    int64_t frames;
} detector;

// The frame at one size.
typedef struct {
    const AVFrame *frame;
    lf_size size, padded;
    float *planes;
} level;

static int count_labels(const lf_detection_options *options)
{
    return options->search.faces.is_on;
}

static const char *label(const lf_detection_options *options, int index)
{
    (void)options;
    (void)index;
    return LF_FACE_NAME;
}

static unsigned shapes(const lf_detection_options *options)
{
    return 1u << (options->search.faces.shape == LF_FACE_ELLIPSE ? LF_ELLIPSE : LF_BOX);
}

static int same_label(const lf_detection_options *options, int index,
                      const lf_detection_options *other)
{
    return shapes(options) == shapes(other) ? index : -1;
}

static void destroy(void *context)
{
    detector *self = context;
    lf_network_close(&self->network);
    for (int i = 0; i < REMEMBERED_FRAMES; i++)
        free(self->recent[i].heads.items);
    free(self->candidates.items);
    free(self->input.data);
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
    if ((self->network = lf_network_open(setup->hardware, "yunet.onnx", error)))
        return self;
    destroy(self);
    return NULL;
}

static void fill_rows(void *context, int task, int thread)
{
    (void)thread;
    const level *self = context;
    const lf_format format = lf_format_of(self->frame);
    const int width = self->size.width;
    const ptrdiff_t pitch = self->padded.width, plane_size = pitch * self->padded.height;
    float luma[LF_MAX_SIDE], blue[LF_MAX_SIDE], red[LF_MAX_SIDE], *const yuv[3] = {luma, blue, red};
    for (int y = task * TASK_ROWS; y < (task + 1) * TASK_ROWS; y++) {
        // The model takes blue first.
        float *first = &self->planes[y * pitch + MIRRORED], *const rgb[3] = {first + 2 * plane_size,
                                                                             first + plane_size,
                                                                             first};
        lf_shrink_row(yuv, self->frame, self->size, FFMIN(y, self->size.height - 1));
        lf_row_to_rgb(rgb, yuv, width, &format, 255);
        for (float *const *row = rgb; row < rgb + 3; row++) {
            for (int x = 0; x < MIRRORED; x++)
                (*row)[-1 - x] = (*row)[FFMIN(x, width - 1)];
            for (int x = 0; x < pitch - MIRRORED - width; x++)
                (*row)[width + x] = (*row)[FFMAX(width - 1 - x, 0)];
        }
    }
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
    const bool is_ellipse = self->options.faces.shape == LF_FACE_ELLIPSE;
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
                            .scale = size / LF_FACE_UNIT};
    return lf_list_push(&self->candidates, head, error);
}

static bool read_stride(detector *self, const level *seen, int stride,
                        const lf_network_output outputs[3], lf_error *error)
{
    const double across = (double)seen->frame->width / seen->size.width,
                 down = (double)seen->frame->height / seen->size.height;
    const int columns = seen->padded.width / stride;
    bool ok = true;
    for (int i = 0; ok && i < (int)outputs[0].count; i++) {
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
    const size_t pixels = (size_t)own.padded.width * (size_t)own.padded.height;
    if (!(own.planes = lf_scratch_fit(&self->input, 3 * pixels * sizeof(float), error)))
        return false;
    lf_workers_run(self->hardware->workers, fill_rows, &own, own.padded.height / TASK_ROWS);
    lf_network_output outputs[STRIDES * 3];
    for (int i = 0; i < STRIDES * 3; i++)
        outputs[i] = (lf_network_output){names[i], .count = (pixels / 64 >> i / 3 * 2) *
                                                            (i % 3 == 2 ? 4 : 1)};
    bool ok = lf_network_run(self->network, own.planes, own.padded, outputs, STRIDES * 3, error);
    for (int i = 0; ok && i < STRIDES; i++)
        ok = read_stride(self, &own, 8 << i, &outputs[3 * i], error);
    return ok;
}

// Heads overlap much more than their faces do.
static bool is_same_head(lf_rect a, lf_rect b)
{
    const int64_t shared = lf_rect_area(lf_rect_intersect(a, b));
    return 2 * shared > lf_rect_area(a) + lf_rect_area(b) - shared;
}

static bool find_heads(detector *self, const AVFrame *frame, lf_regions *heads, lf_error *error)
{
    lf_regions *candidates = &self->candidates;
    candidates->count = heads->count = 0;
    bool ok = lf_frame_fetch_all(frame, true, error);
    for (int factor = 1;
         ok && (factor == 1 || FFMIN(frame->width, frame->height) >= factor * SHORTEST_SHRUNK_SIDE);
         factor *= SHRINKING)
        ok = lf_workers_may_go_on(self->hardware->workers, error) &&
             search_level(self, frame, (lf_size){frame->width / factor, frame->height / factor},
                          error);
    if (candidates->count > 1)
        qsort(candidates->items, (size_t)candidates->count, sizeof(lf_region), lf_best_first);
    for (int i = 0; ok && i < candidates->count; i++) {
        bool is_new = true;
        for (int j = 0; is_new && j < heads->count; j++)
            is_new = !is_same_head(heads->items[j].bounds, candidates->items[i].bounds);
        ok = !is_new || lf_list_push(heads, candidates->items[i], error);
    }
    return ok;
}

static bool detect(void *context, const lf_detect_request *request, lf_detections *found,
                   lf_error *error)
{
    detector *self = context;
    sighting *now = &self->recent[self->frames++ % REMEMBERED_FRAMES];
    const double start = lf_now_ms(), limit = lf_face_score(&self->options.faces);
    now->timestamp = request->frame.pixels->pts;
    bool ok = find_heads(self, request->frame.pixels, &now->heads, error);
    request->times->model_ms += lf_now_ms() - start;
    for (int i = 0; ok && i < now->heads.count; i++) {
        const lf_region head = now->heads.items[i];
        if (head.score < limit)
            ok = lf_list_push(&found->misses, ((lf_miss){head, .is_face = true}), error);
        else if (i < self->options.max_hits)
            ok = lf_list_push(&found->hits, head, error);
        else
            lf_shortfall_set(&found->shortfall, &request->frame, "there are more", "raise it",
                             "has more faces than --max-hits %d", self->options.max_hits);
    }
    return ok;
}

static bool relocate(void *context, const AVFrame *frame, lf_regions *regions,
                     const lf_search_options *search, lf_error *error)
{
    (void)search;
    (void)error;
    const detector *self = context;
    const lf_regions *heads = NULL;
    for (int64_t i = self->frames - 1; !heads && i >= FFMAX(self->frames - REMEMBERED_FRAMES, 0);
         i--)
        if (self->recent[i % REMEMBERED_FRAMES].timestamp == frame->pts)
            heads = &self->recent[i % REMEMBERED_FRAMES].heads;
    for (int i = 0; heads && i < regions->count; i++) {
        lf_region *region = &regions->items[i];
        for (int j = 0; j < heads->count && region->score == -INFINITY; j++) {
            lf_region head = heads->items[j];
            if (!lf_rect_overlaps(head.bounds, region->bounds))
                continue;
            // A face that is partly covered seems smaller than it is.
            head.bounds = lf_rect_grow(head.bounds, FFMAX(region->bounds.h - head.bounds.h, 0) / 2);
            head.scale = fmax(head.scale, region->scale);
            head.id = region->id;
            *region = head;
        }
    }
    return true;
}

const lf_detector_kind lf_face_detector = {.count_labels = count_labels,
                                           .label = label,
                                           .shapes = shapes,
                                           .create = create,
                                           .destroy = destroy,
                                           .detect = detect,
                                           .has_looks = true,
                                           .id_series = LF_FACE_SERIES,
                                           .relocate = relocate,
                                           .same_label = same_label};
