#include "detect/pose/model.h"

#include "search/resize.h"

// Renderings are a quarter of an octave apart, from twice the template's size down.
enum { RENDERINGS_AN_OCTAVE = 4, FAINTLY_OPAQUE = 32 };

// More pixels would make a fit slower, but no better.
enum { MOST_PIXELS = 1 << 16, MOST_PERSPECTIVE_PIXELS = 24000 };

// With fewer pixels, too many places look alike. Edges need more than levels do.
static const struct {
    double pixels, side;
} smallest[LF_METHOD_COUNT] = {[LF_NCC] = {200, 6}, [LF_SSD] = {200, 6}, [LF_SHAPE] = {800, 12}};

static const double perspective_scales[2] = {0.02, 20};
static const double most_foreshortening = 3.5, most_taper = 3;

bool lf_model_init(lf_model *model, const lf_template *image, const lf_search_options *options,
                   double aspect, int level_count, lf_error *omission, lf_error *error)
{
    const uint8_t *alpha = image->planes[LF_ALPHA];
    const lf_rect core = lf_opaque_bounds(alpha, image->width, image->height, FAINTLY_OPAQUE);
    const double *angles = options->angles.range;
    const bool has_scales = options->scales[0] > 0,
               is_any_angle = options->perspective && !options->angles.is_set;
    const double *scales = has_scales             ? options->scales
                           : options->perspective ? perspective_scales
                                                  : (double[2]){1, 1};
    *model =
        (lf_model){image,
                   *options,
                   aspect,
                   .angles = {is_any_angle ? -M_PI : angles[0] * M_PI / 180,
                              is_any_angle ? M_PI : angles[1] * M_PI / 180},
                   .core = lf_quad_shift(lf_quad_of_rect(core),
                                         (lf_point){-image->width / 2.0, -image->height / 2.0}),
                   .core_pixels = (double)lf_rect_area(core),
                   .level_count = level_count};
    for (int i = 0; i < image->width * image->height; i++)
        model->opaque_pixels += alpha[i] >= 128;
    // What is turned may lie along the picture, and what is seen in perspective may overflow it.
    lf_rect room = options->area;
    if (lf_search_gives_corners(options))
        room.w = room.h = FFMAX(room.w, room.h) * (1 + options->perspective);
    lf_lengths lengths;
    if (!lf_template_lengths(&lengths, image, core, scales, room,
                             has_scales ? omission : &(lf_error){0}, error))
        return false;
    const double own = lf_template_length(image);
    model->scales[0] = fmax(scales[0], (lengths.shortest - 0.5) / own);
    model->scales[1] = fmin(scales[1], (lengths.longest + 0.5) / own);
    return level_count > 0 || lf_fail(error, "the picture is too small to be searched");
}

void lf_model_free(lf_model *model)
{
    for (int i = 0; i < LF_RENDERINGS; i++)
        for (int form = 0; form <= LF_BLURS; form++)
            lf_rendering_destroy(atomic_exchange(&model->renderings[i][form], NULL));
}

lf_warp lf_model_pose(const lf_model *model, lf_similarity similarity)
{
    lf_warp pose = lf_warp_turning(similarity.angle, similarity.scale, similarity.centre);
    pose.m[1] /= model->aspect;
    pose.m[3] *= model->aspect;
    return pose;
}

// How the picture's x and y, as seen, change with the template's at its centre.
static void find_slopes(const lf_model *self, const lf_warp *pose, double slopes[4])
{
    const double *m = pose->m;
    for (int i = 0; i < 4; i++) {
        const int row = i / 2 * 3, column = i % 2;
        slopes[i] = (m[row + column] - m[row + 2] / m[8] * m[6 + column]) / m[8];
    }
    slopes[1] *= self->aspect;
    slopes[2] /= self->aspect;
}

lf_similarity lf_model_similarity(const lf_model *model, const lf_warp *pose)
{
    double slopes[4];
    find_slopes(model, pose, slopes);
    return (lf_similarity){lf_warp_apply(pose, (lf_point){0, 0}),
                           atan2(slopes[2] - slopes[1], slopes[0] + slopes[3]),
                           sqrt(fmax(slopes[0] * slopes[3] - slopes[1] * slopes[2], 0))};
}

lf_similarity lf_model_confine(const lf_model *model, lf_similarity similarity)
{
    const double middle = (model->angles[0] + model->angles[1]) / 2;
    similarity.angle = av_clipd(middle + remainder(similarity.angle - middle, 2 * M_PI),
                                model->angles[0], model->angles[1]);
    similarity.scale = av_clipd(similarity.scale, model->scales[0], model->scales[1]);
    return similarity;
}

static lf_quad whole_template(const lf_model *self)
{
    const lf_template *image = self->image;
    return lf_quad_shift(lf_quad_of_rect((lf_rect){0, 0, image->width, image->height}),
                         (lf_point){-image->width / 2.0, -image->height / 2.0});
}

bool lf_model_allows(const lf_model *model, const lf_warp *pose)
{
    const lf_similarity own = lf_model_similarity(model, pose),
                        allowed = lf_model_confine(model, own);
    double slopes[4], squares = 0, nearest = INFINITY, furthest = 0;
    find_slopes(model, pose, slopes);
    const lf_quad whole = whole_template(model);
    for (int i = 0; i < 4; i++) {
        const double depth =
            1 + (pose->m[6] * whole.corners[i].x + pose->m[7] * whole.corners[i].y) / pose->m[8];
        nearest = fmin(nearest, depth);
        furthest = fmax(furthest, depth);
        squares += slopes[i] * slopes[i];
    }
    // Perspective blurs what size and angle mean.
    return furthest <= most_taper * nearest &&
           squares <= (most_foreshortening + 1 / most_foreshortening) * own.scale * own.scale &&
           fabs(own.scale / allowed.scale - 1) < 0.05 &&
           fabs(remainder(own.angle - allowed.angle, 2 * M_PI)) < 0.05;
}

int lf_model_finest_level(const lf_model *model, double scale)
{
    const double most = model->options.perspective ? MOST_PERSPECTIVE_PIXELS : MOST_PIXELS;
    int level = 0;
    for (; level + 1 < model->level_count &&
           (scale >= 2 || model->core_pixels * scale * scale > most);
         level++)
        scale /= 2;
    return level;
}

int lf_model_coarsest_level(const lf_model *model, double scale)
{
    const lf_method method = model->options.method;
    const double pixels = method == LF_SHAPE ? model->core_pixels : model->opaque_pixels;
    const double least = fmax(sqrt(smallest[method].pixels / pixels),
                              smallest[method].side / lf_quad_shorter_side(&model->core));
    int level = lf_model_finest_level(model, scale);
    while (level + 1 < model->level_count && ldexp(scale, -level - 1) >= least)
        level++;
    return level;
}

const lf_rendering *lf_model_rendering(lf_model *model, double scale, int level, int blur)
{
    const int index = (int)av_clipd(round((1 + level - log2(scale)) * RENDERINGS_AN_OCTAVE), 0,
                                    LF_RENDERINGS - 1);
    const bool has_first_edges = level == 0 && model->options.method == LF_SHAPE;
    const int form = has_first_edges ? LF_BLURS : blur;
    lf_rendering *known = model->renderings[index][form];
    if (known)
        return known;
    lf_error error;
    lf_rendering *made =
        lf_rendering_create(model->image, exp2(1 - (double)index / RENDERINGS_AN_OCTAVE), blur,
                            has_first_edges, &model->options, &error);
    if (made && atomic_compare_exchange_strong(&model->renderings[index][form], &known, made))
        return made;
    // Another thread may have been faster.
    lf_rendering_destroy(made);
    return known;
}

void lf_model_place_region(const lf_model *model, const lf_warp *pose, lf_region *region)
{
    const lf_rect area = model->options.area;
    const lf_quad corners =
        lf_quad_shift(lf_warp_quad(pose, whole_template(model)), (lf_point){area.x, area.y});
    region->scale = lf_model_similarity(model, pose).scale;
    if (lf_search_gives_corners(&model->options)) {
        lf_region_set_corners(region, corners);
        return;
    }
    const lf_point first = corners.corners[0], last = corners.corners[2];
    region->bounds = (lf_rect){(int)lround(first.x), (int)lround(first.y),
                               (int)lround(last.x - first.x), (int)lround(last.y - first.y)};
}

lf_warp lf_model_pose_of_region(const lf_model *model, const lf_region *region)
{
    const lf_rect area = model->options.area;
    const lf_quad corners = lf_quad_shift(lf_region_outline(region), (lf_point){-area.x, -area.y});
    const lf_warp pose =
        lf_warp_join(lf_warp_scaling(1.0 / model->image->width, 1.0 / model->image->height,
                                     (lf_point){0.5, 0.5}),
                     lf_warp_to_quad(&corners));
    return model->options.perspective
               ? pose
               : lf_model_pose(model, lf_model_confine(model, lf_model_similarity(model, &pose)));
}
