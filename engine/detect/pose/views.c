#include "detect/pose/views.h"

// The pyramid brings any larger instance down to these sizes.
enum { MOST_PIXELS = 16000, FEWEST_PIXELS = 900, SIZES_AN_OCTAVE = 3 };
enum { PIXELS_A_KEYPOINT = 100, MOST_KEYPOINTS = 36, MARGIN = 4 };

// By how much a view is foreshortened, and in how many directions.
static const struct {
    double ratio;
    int directions;
} tilts[] = {{1, 1}, {M_SQRT2, 6}, {2, 12}};

typedef struct {
    lf_views *views;
    const lf_model *model;
    const lf_pose_functions *functions;
    lf_sketch sketch;
    float ground; // for what is transparent
    lf_scratch_block planes, scratch;
    lf_keypoints found;
} viewer;

static bool add_point(lf_views *views, const lf_keypoint *point, const lf_warp *to_view,
                      lf_error *error)
{
    enum { BLOCK_BYTES = LF_DESCRIPTOR * LF_DESCRIPTOR_BLOCK };
    const int lane = views->points.count % LF_DESCRIPTOR_BLOCK;
    if (lane == 0) {
        if (!lf_list_reserve(&views->descriptors, BLOCK_BYTES, error))
            return false;
        memset(&views->descriptors.items[views->descriptors.count], DIRECTION_ZERO, BLOCK_BYTES);
        views->descriptors.count += BLOCK_BYTES;
    }
    uint8_t *block = &views->descriptors.items[views->descriptors.count - BLOCK_BYTES];
    for (int i = 0; i < LF_DESCRIPTOR; i++)
        block[(i / 2 * LF_DESCRIPTOR_BLOCK + lane) * 2 + i % 2] =
            (uint8_t)(point->descriptor[i] + DIRECTION_ZERO);
    const lf_warp back = lf_warp_invert(*to_view),
                  turned =
                      lf_warp_join(*to_view, (lf_warp){{point->cosine, point->sine, 0, -point->sine,
                                                        point->cosine, 0, 0, 0, 1}});
    const lf_view_point own = {lf_warp_apply(&back, point->place),
                               {turned.m[0], turned.m[1], turned.m[3], turned.m[4]}};
    return lf_list_push(&views->points, own, error);
}

// A view is foreshortened downwards, so two rows of samples make each of its own.
static void paint(const viewer *self, const lf_warp *to_view, lf_size size, uint8_t *levels,
                  uint8_t *mask)
{
    const lf_sketch *sketch = &self->sketch;
    const lf_warp to_sketch =
        lf_warp_invert(lf_warp_join(lf_sketch_to_pose(self->model->image, sketch->size), *to_view));
    const lf_rect within =
        lf_rect_grow((lf_rect){0, 0, sketch->size.width, sketch->size.height}, -2);
    for (int y = 0; y < size.height; y++) {
        for (int x = 0; x < size.width; x++) {
            const lf_point upper = lf_warp_apply(&to_sketch, (lf_point){x + 0.5, y + 0.25}),
                           lower = {upper.x + to_sketch.m[1] / 2, upper.y + to_sketch.m[4] / 2};
            const float level = (lf_sketch_sample(sketch, LF_LEVELS, upper) +
                                 lf_sketch_sample(sketch, LF_LEVELS, lower)) /
                                2,
                        alpha = self->model->image->is_transparent
                                    ? lf_sketch_sample(sketch, LF_ALPHA, upper) / 255
                                    : 1;
            *levels++ = (uint8_t)(self->ground + alpha * (level - self->ground) + 0.5F);
            *mask++ = alpha > 0.5F && lf_rect_contains(within, (int)upper.x, (int)upper.y);
        }
    }
}

static bool add_view(viewer *self, double scale, double ratio, double direction, lf_error *error)
{
    const lf_point origin = {0, 0};
    lf_warp to_view = lf_warp_join(lf_warp_turning(direction, scale, origin),
                                   lf_warp_scaling(sqrt(ratio), 1 / sqrt(ratio), origin));
    const lf_quad core = lf_warp_quad(&to_view, self->model->core);
    const lf_rect bounds = lf_rect_grow(lf_quad_bounds(&core), MARGIN);
    to_view.m[2] -= bounds.x;
    to_view.m[5] -= bounds.y;
    const size_t pixels = (size_t)lf_rect_area(bounds);
    uint8_t *levels = lf_scratch_fit(&self->planes, 2 * pixels, error);
    if (!levels)
        return false;
    paint(self, &to_view, lf_rect_size(bounds), levels, levels + pixels);
    const lf_keypoint_request request = {
        self->functions,
        levels,
        levels + pixels,
        bounds.w,
        lf_rect_size(bounds),
        0,
        bounds.h,
        .most = (int)fmin(lf_quad_area(&core) / PIXELS_A_KEYPOINT + 4, MOST_KEYPOINTS),
        .lists_other_angles = true};
    self->found.count = 0;
    bool ok = lf_find_keypoints(&request, &self->scratch, &self->found, error);
    for (int i = 0; ok && i < self->found.count; i++)
        ok = add_point(self->views, &self->found.items[i], &to_view, error);
    return ok;
}

static bool add_size(viewer *self, double scale, lf_error *error)
{
    bool ok = lf_sketch_init(&self->sketch, self->model->image, fmin(scale * M_SQRT2, 1), error);
    for (int tilt = 0; tilt < LF_COUNT(tilts); tilt++)
        for (int i = 0; ok && i < tilts[tilt].directions; i++)
            ok = add_view(self, scale, tilts[tilt].ratio, i * M_PI / tilts[tilt].directions, error);
    lf_sketch_free(&self->sketch);
    return ok;
}

bool lf_views_init(lf_views *views, const lf_model *model, const lf_pose_functions *functions,
                   lf_error *error)
{
    const lf_template *image = model->image;
    viewer self = {views, model, .functions = functions};
    for (int i = 0; i < image->width * image->height; i++)
        if (image->planes[LF_ALPHA][i] >= 128)
            self.ground += (float)(image->planes[LF_LEVELS][i] / model->opaque_pixels);
    // A small template is enlarged, so that it still has an octave of sizes.
    const double smallest = sqrt(FEWEST_PIXELS / model->core_pixels),
                 largest = fmin(sqrt(MOST_PIXELS / model->core_pixels), fmax(1, 2 * smallest));
    bool ok = true;
    for (int i = 0; ok; i++) {
        const double scale = largest * exp2(-(double)i / SIZES_AN_OCTAVE);
        if (i >= SIZES_AN_OCTAVE && scale < smallest)
            break;
        ok = add_size(&self, scale, error);
    }
    free(self.planes.data);
    free(self.scratch.data);
    free(self.found.items);
    return ok;
}

void lf_views_free(lf_views *views)
{
    free(views->points.items);
    free(views->descriptors.items);
    *views = (lf_views){0};
}
