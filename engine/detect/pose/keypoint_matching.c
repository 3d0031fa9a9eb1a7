#include "detect/pose/keypoint_matching.h"

#include "detect/pose/ransac.h"

// The sizes of the views. A larger instance has one of these sizes in some level of the pyramid.
enum { MOST_PIXELS = 16000, FEWEST_PIXELS = 900, SIZES_AN_OCTAVE = 3 };
enum { VIEW_PIXELS_A_KEYPOINT = 100, MOST_KEYPOINTS = 36, MARGIN = 4 };

// By how much a view is foreshortened, and in how many directions.
static const struct {
    double ratio;
    int directions;
} tilts[] = {{1, 1}, {M_SQRT2, 6}, {2, 12}};

enum { STRIP_ROWS = 64, SHORTEST_SIDE = 16, FRAME_PIXELS_A_KEYPOINT = 250, WEAK_HYPOTHESES = 24 };
static const double least_similarity = 0.82;

typedef struct {
    lf_point position;  // in template coordinates
    double jacobian[4]; // from those to its view's pixels, rotated so that its orientation is zero
} view_point;

// The keypoints of all the views of a template.
typedef struct lf_keypoint_set {
    int label;
    LF_LIST(view_point) points;
    lf_keypoints keypoints;       // for a device
    LF_LIST(uint8_t) descriptors; // interleaved; see LF_DESCRIPTOR_BLOCK
} keypoint_set;

typedef struct {
    keypoint_set *set;
    const lf_pose_template *templ;
    const lf_pose_functions *functions;
    lf_raster raster;
    float background; // the mean gray level, which fills transparent parts
    lf_scratch_block planes, scratch;
    lf_keypoints found;
} view_maker;

static bool add_point(keypoint_set *set, const lf_keypoint *point, const lf_warp *to_view,
                      lf_error *error)
{
    enum { BLOCK_BYTES = DESCRIPTOR_VALUES * LF_DESCRIPTOR_BLOCK };
    const int lane = set->points.count % LF_DESCRIPTOR_BLOCK;
    if (lane == 0) {
        if (!lf_list_reserve(&set->descriptors, BLOCK_BYTES, error))
            return false;
        memset(&set->descriptors.items[set->descriptors.count], DIRECTION_ZERO, BLOCK_BYTES);
        set->descriptors.count += BLOCK_BYTES;
    }
    uint8_t *block = &set->descriptors.items[set->descriptors.count - BLOCK_BYTES];
    for (int i = 0; i < DESCRIPTOR_VALUES; i++)
        block[(i / 2 * LF_DESCRIPTOR_BLOCK + lane) * 2 + i % 2] =
            (uint8_t)(point->descriptor[i] + DIRECTION_ZERO);
    const lf_point along = lf_keypoint_direction(point->place);
    const lf_warp back = lf_warp_invert(*to_view),
                  unrotate = {{along.x, along.y, 0, -along.y, along.x, 0, 0, 0, 1}},
                  upright = lf_warp_compose(*to_view, unrotate);
    const view_point own = {lf_warp_apply(&back, lf_keypoint_position(point->place)),
                            {upright.m[0], upright.m[1], upright.m[3], upright.m[4]}};
    return lf_list_push(&set->points, own, error) && lf_list_push(&set->keypoints, *point, error);
}

// A view is foreshortened vertically, so each pixel averages two samples against aliasing.
static void render_view(const view_maker *self, const lf_warp *to_view, lf_size size,
                        uint8_t *levels, uint8_t *mask)
{
    const lf_raster *raster = &self->raster;
    const lf_warp to_raster = lf_warp_invert(lf_warp_compose(raster->to_template, *to_view));
    const lf_rect within =
        lf_rect_grow((lf_rect){0, 0, raster->size.width, raster->size.height}, -2);
    for (int y = 0; y < size.height; y++) {
        for (int x = 0; x < size.width; x++) {
            const lf_point upper = lf_warp_apply(&to_raster, (lf_point){x + 0.5, y + 0.25}),
                           lower = {upper.x + to_raster.m[1] / 2, upper.y + to_raster.m[4] / 2};
            const float level = (lf_raster_sample(raster, LF_LEVELS, upper) +
                                 lf_raster_sample(raster, LF_LEVELS, lower)) /
                                2,
                        alpha = self->templ->image->is_transparent
                                    ? lf_raster_sample(raster, LF_ALPHA, upper) / 255
                                    : 1;
            *levels++ = (uint8_t)(self->background + alpha * (level - self->background) + 0.5F);
            *mask++ = alpha > 0.5F && lf_rect_contains(within, (int)upper.x, (int)upper.y);
        }
    }
}

static bool add_view(view_maker *self, double scale, double ratio, double direction,
                     lf_error *error)
{
    lf_warp to_view =
        lf_warp_compose(lf_warp_similarity(direction, scale, (lf_point){0, 0}),
                        (lf_warp){{sqrt(ratio), 0, 0, 0, 1 / sqrt(ratio), 0, 0, 0, 1}});
    const lf_quad core = lf_warp_quad(&to_view, self->templ->core);
    const lf_rect bounds = lf_rect_grow(lf_quad_bounds(&core), MARGIN);
    to_view.m[2] -= bounds.x;
    to_view.m[5] -= bounds.y;
    const lf_size size = lf_rect_size(bounds);
    const size_t pixels = (size_t)lf_rect_area(bounds);
    uint8_t *levels = lf_scratch_fit(&self->planes, 2 * pixels, error);
    if (!levels)
        return false;
    render_view(self, &to_view, size, levels, levels + pixels);
    const int most = (int)fmin(lf_quad_area(&core) / VIEW_PIXELS_A_KEYPOINT + 4, MOST_KEYPOINTS);
    const lf_keypoint_request request = {self->functions,
                                         levels,
                                         bounds.w,
                                         size,
                                         {.bottom = bounds.h, .most = most},
                                         .mask = levels + pixels,
                                         .all_orientations = true};
    self->found.count = 0;
    bool ok = lf_find_keypoints(&request, &self->scratch, &self->found, error);
    for (int i = 0; ok && i < self->found.count; i++)
        ok = add_point(self->set, &self->found.items[i], &to_view, error);
    return ok;
}

static bool add_scale(view_maker *self, double scale, lf_error *error)
{
    bool ok = lf_raster_init(&self->raster, self->templ->image, fmin(scale * M_SQRT2, 1), error);
    for (int tilt = 0; tilt < LF_COUNT(tilts); tilt++)
        for (int i = 0; ok && i < tilts[tilt].directions; i++)
            ok = add_view(self, scale, tilts[tilt].ratio, i * M_PI / tilts[tilt].directions, error);
    lf_raster_free(&self->raster);
    return ok;
}

static void free_set(keypoint_set *set)
{
    free(set->points.items);
    free(set->keypoints.items);
    free(set->descriptors.items);
}

static bool list_strips(lf_strips *strips, const lf_pyramid *pyramid, lf_error *error)
{
    bool ok = true;
    strips->count = 0;
    for (int level = 0; level < pyramid->level_count; level++) {
        const lf_size size = pyramid->levels[level].size;
        for (int top = 0;
             ok && FFMIN(size.width, size.height) >= SHORTEST_SIDE && top < size.height;
             top += STRIP_ROWS) {
            const int bottom = FFMIN(top + STRIP_ROWS, size.height);
            // The coarser levels are small, so they can afford keypoints twice as dense.
            const int most =
                size.width * (bottom - top) * (level ? 2 : 1) / FRAME_PIXELS_A_KEYPOINT + 1;
            ok = lf_list_push(strips, ((lf_strip){level, top, bottom, most}), error);
        }
    }
    return ok;
}

bool lf_keypoint_matcher_add(lf_keypoint_matcher *matcher, const lf_pose_template *templ, int label,
                             const lf_pyramid *pyramid, lf_error *error)
{
    const lf_template *image = templ->image;
    keypoint_set set = {.label = label};
    view_maker self = {&set, templ, .functions = pyramid->functions};
    for (int i = 0; i < image->width * image->height; i++)
        if (image->planes[LF_ALPHA][i] >= 128)
            self.background += (float)(image->planes[LF_LEVELS][i] / templ->opaque_pixels);
    // A small template is enlarged, so that it still has an octave of sizes.
    const double smallest = sqrt(FEWEST_PIXELS / templ->core_pixels),
                 largest = fmin(sqrt(MOST_PIXELS / templ->core_pixels), fmax(1, 2 * smallest));
    bool ok = list_strips(&matcher->strips, pyramid, error);
    for (int i = 0; ok; i++) {
        const double scale = largest * exp2(-(double)i / SIZES_AN_OCTAVE);
        if (i >= SIZES_AN_OCTAVE && scale < smallest)
            break;
        ok = add_scale(&self, scale, error);
    }
    free(self.planes.data);
    free(self.scratch.data);
    free(self.found.items);
    if (ok && lf_list_push(&matcher->sets, set, error))
        return true;
    free_set(&set);
    return false;
}

void lf_keypoint_matcher_free(lf_keypoint_matcher *matcher)
{
    for (int i = 0; i < matcher->sets.count; i++)
        free_set(&matcher->sets.items[i]);
    for (int i = 0; i < matcher->scratch.count; i++)
        free(matcher->scratch.items[i].data);
    lf_device_keypoints_destroy(&matcher->device);
    free(matcher->strips.items);
    free(matcher->sets.items);
    free(matcher->scratch.items);
}

bool lf_keypoint_matcher_prepare(lf_keypoint_matcher *matcher, const lf_pyramid *pyramid,
                                 const lf_commands *commands, lf_error *error)
{
    lf_device_keypoints_destroy(&matcher->device);
    if (matcher->sets.count == 0 || matcher->strips.count == 0)
        return true;
    const lf_keypoints **sets =
        (const lf_keypoints **)lf_alloc((size_t)matcher->sets.count, sizeof(lf_keypoints *), error);
    for (int i = 0; sets && i < matcher->sets.count; i++)
        sets[i] = &matcher->sets.items[i].keypoints;
    matcher->device =
        sets ? lf_device_keypoints_create(commands->device, pyramid, &matcher->strips, sets,
                                          matcher->sets.count, commands->profile, error)
             : NULL;
    free((void *)sets);
    return matcher->device != NULL;
}

// For a keypoint of that level. It adds nothing unless the two are similar.
static bool add_match(lf_correspondences *matches, keypoint_place seen, int level,
                      const keypoint_set *set, nearest_descriptor nearest, lf_error *error)
{
    const double similarity = nearest.product / (double)(DESCRIPTOR_NORM * DESCRIPTOR_NORM);
    if (similarity < least_similarity)
        return true;
    const view_point *known = &set->points.items[nearest.index];
    const lf_point position = lf_keypoint_position(seen), along = lf_keypoint_direction(seen);
    const double pixel = 1 << level, cosine = pixel * along.x, sine = pixel * along.y,
                 *j = known->jacobian;
    const lf_correspondence match = {known->position,
                                     {position.x * pixel, position.y * pixel},
                                     {cosine * j[0] - sine * j[2], cosine * j[1] - sine * j[3],
                                      sine * j[0] + cosine * j[2], sine * j[1] + cosine * j[3]},
                                     pixel,
                                     similarity};
    return lf_list_push(matches, match, error);
}

static bool match_nearest(const lf_pose_functions *functions, const lf_keypoints *seen, int level,
                          const keypoint_set *set, lf_correspondences *matches, lf_error *error)
{
    bool ok = true;
    for (int first = 0; ok && set->points.count > 0 && first < seen->count; first += LF_QUERIES) {
        const int count = FFMIN(LF_QUERIES, seen->count - first);
        const int8_t *queries[LF_QUERIES];
        nearest_descriptor nearest[LF_QUERIES];
        for (int i = 0; i < LF_QUERIES; i++)
            queries[i] = seen->items[first + i % count].descriptor;
        functions->find_nearest(queries, set->descriptors.items,
                                lf_divide_up(set->points.count, LF_DESCRIPTOR_BLOCK), nearest);
        for (int i = 0; ok && i < count; i++)
            ok = add_match(matches, seen->items[first + i].place, level, set, nearest[i], error);
    }
    return ok;
}

typedef struct {
    lf_keypoint_matcher *matcher;
    const lf_pyramid *pyramid;
    lf_correspondences *matches; // for each template, a list for each strip
    atomic_bool out_of_memory;
} job;

static void match_strip(void *context, int index, int thread)
{
    job *self = context;
    lf_keypoint_matcher *matcher = self->matcher;
    const lf_strip rows = matcher->strips.items[index];
    const lf_pyramid_level *level = &self->pyramid->levels[rows.level];
    const lf_pose_functions *functions = self->pyramid->functions;
    const lf_keypoint_request request = {functions, level->planes[0], level->stride, level->size,
                                         .rows = rows};
    lf_keypoints seen = {0};
    lf_error error;
    bool ok = lf_find_keypoints(&request, &matcher->scratch.items[thread], &seen, &error);
    for (int i = 0; ok && i < matcher->sets.count; i++)
        ok = match_nearest(functions, &seen, rows.level, &matcher->sets.items[i],
                           &self->matches[i * matcher->strips.count + index], &error);
    free(seen.items);
    if (!ok)
        self->out_of_memory = true;
}

static bool match_on_host(job *self, lf_workers *workers, lf_error *error)
{
    lf_keypoint_matcher *matcher = self->matcher;
    while (matcher->scratch.count < lf_workers_count(workers))
        if (!lf_list_push(&matcher->scratch, (lf_scratch_block){0}, error))
            return false;
    lf_workers_run(workers, match_strip, self, matcher->strips.count);
    return !self->out_of_memory || lf_fail_memory(error);
}

static bool match_on_device(job *self, lf_stage_times *times, lf_error *error)
{
    const lf_keypoint_matcher *matcher = self->matcher;
    const int strips = matcher->strips.count;
    bool ok = lf_device_keypoints_find(matcher->device, self->pyramid, times, error);
    for (int list = 0; ok && list < matcher->sets.count * strips; list++) {
        const int set = list / strips, strip = list % strips;
        const lf_strip_matches found = lf_device_keypoints_get(matcher->device, strip, set);
        for (int i = 0; ok && i < found.count; i++)
            ok =
                add_match(&self->matches[list], found.places[i], matcher->strips.items[strip].level,
                          &matcher->sets.items[set], found.nearest[i], error);
    }
    return ok;
}

bool lf_keypoint_matcher_run(lf_keypoint_matcher *matcher, const lf_search_call *call,
                             const lf_pyramid *pyramid, lf_workers *workers,
                             lf_hypotheses *hypotheses, lf_error *error)
{
    const int strips = matcher->strips.count;
    if (matcher->sets.count == 0 || strips == 0)
        return true;
    job self = {matcher, pyramid,
                .matches = lf_alloc((size_t)strips * (size_t)matcher->sets.count,
                                    sizeof *self.matches, error)};
    bool ok = self.matches && (call->searcher->commands ? match_on_device(&self, call->times, error)
                                                        : match_on_host(&self, workers, error));
    for (int set = 0; self.matches && set < matcher->sets.count; set++) {
        lf_correspondences all = {0};
        for (int i = set * strips; i < (set + 1) * strips; i++) {
            ok = ok && lf_list_append(&all, &self.matches[i], error);
            free(self.matches[i].items);
        }
        ok = ok && lf_ransac(&all, lf_rect_size(pyramid->area), matcher->sets.items[set].label,
                             WEAK_HYPOTHESES, hypotheses, error);
        free(all.items);
    }
    free(self.matches);
    return ok;
}
