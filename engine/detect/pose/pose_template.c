#include "detect/pose/pose_template.h"

#include "search/resize.h"

// Samples are cached a quarter of an octave apart, from twice the template's size down.
enum { SCALES_AN_OCTAVE = 4 };
enum { FAINTLY_OPAQUE = 32, MOSTLY_OPAQUE = 160 };
enum { SHORTEST_CELL_SIDE = 8, NOISE_LEVELS = 2, SHORT_BLUR = 6 };

// More pixels would make a fit slower, but no better.
enum { MOST_PIXELS = 1 << 16, MOST_PERSPECTIVE_PIXELS = 24000 };

// An instance's least size in its coarsest level. Any smaller, and too many places look alike.
static const struct {
    double pixels, side;
} coarsest[LF_METHOD_COUNT] = {[LF_NCC] = {200, 6}, [LF_SSD] = {200, 6}, [LF_SHAPE] = {800, 12}};

static const double perspective_scales[2] = {0.02, 20};
static const double most_foreshortening = 3.5, most_depth_ratio = 3;

// A shape score is divided by the edges' coherence. Without this lower limit, any crisp edges would
// match a faint template.
static const float least_coherence = 0.6F;

bool lf_pose_template_init(lf_pose_template *templ, const lf_template *image,
                           const lf_search_options *options, double aspect, int level_count,
                           lf_error *omission, lf_error *error)
{
    const uint8_t *alpha = image->planes[LF_ALPHA];
    const lf_rect core = lf_opaque_bounds(alpha, image->width, image->height, FAINTLY_OPAQUE);
    const double *angles = options->angles.range;
    const bool has_scales = options->scales[0] > 0,
               is_any_angle = options->perspective && !options->angles.is_set;
    const double *scales = has_scales             ? options->scales
                           : options->perspective ? perspective_scales
                                                  : (double[2]){1, 1};
    const lf_point corner = {-image->width / 2.0, -image->height / 2.0};
    *templ = (lf_pose_template){
        image,
        *options,
        aspect,
        .angles = {is_any_angle ? -M_PI : angles[0] * M_PI / 180,
                   is_any_angle ? M_PI : angles[1] * M_PI / 180},
        .outline =
            lf_quad_shift(lf_quad_of_rect((lf_rect){0, 0, image->width, image->height}), corner),
        .core = lf_quad_shift(lf_quad_of_rect(core), corner),
        .core_pixels = (double)lf_rect_area(core),
        .level_count = level_count};
    for (int i = 0; i < image->width * image->height; i++)
        templ->opaque_pixels += alpha[i] >= 128;
    // A rotated instance may lie along the frame's longer side. In perspective it may be cut off.
    lf_rect room = options->area;
    if (lf_search_gives_corners(options))
        room.w = room.h = FFMAX(room.w, room.h) * (1 + options->perspective);
    lf_lengths lengths;
    if (!lf_template_lengths(&lengths, image, core, scales, room,
                             has_scales ? omission : &(lf_error){0}, error))
        return false;
    const double own = lf_template_length(image);
    templ->scales[0] = fmax(scales[0], (lengths.shortest - 0.5) / own);
    templ->scales[1] = fmin(scales[1], (lengths.longest + 0.5) / own);
    return level_count > 0 || lf_fail(error, "the picture is too small to be searched");
}

lf_warp lf_pose_of_similarity(const lf_pose_template *templ, lf_similarity similarity)
{
    lf_warp pose = lf_warp_similarity(similarity.angle, similarity.scale, similarity.centre);
    pose.m[1] /= templ->aspect;
    pose.m[3] *= templ->aspect;
    return pose;
}

// The pose's Jacobian at the template's centre, row by row, as if pixels were square.
static void centre_jacobian(const lf_pose_template *self, const lf_warp *pose, double jacobian[4])
{
    const double *m = pose->m;
    for (int i = 0; i < 4; i++) {
        const int row = i / 2 * 3, column = i % 2;
        jacobian[i] = (m[row + column] - m[row + 2] / m[8] * m[6 + column]) / m[8];
    }
    jacobian[1] *= self->aspect;
    jacobian[2] /= self->aspect;
}

lf_similarity lf_similarity_of_pose(const lf_pose_template *templ, const lf_warp *pose)
{
    double jacobian[4];
    centre_jacobian(templ, pose, jacobian);
    return (lf_similarity){lf_warp_apply(pose, (lf_point){0, 0}),
                           atan2(jacobian[2] - jacobian[1], jacobian[0] + jacobian[3]),
                           sqrt(fmax(jacobian[0] * jacobian[3] - jacobian[1] * jacobian[2], 0))};
}

lf_similarity lf_similarity_clamp(const lf_pose_template *templ, lf_similarity similarity)
{
    const double middle = (templ->angles[0] + templ->angles[1]) / 2;
    similarity.angle = av_clipd(middle + remainder(similarity.angle - middle, 2 * M_PI),
                                templ->angles[0], templ->angles[1]);
    similarity.scale = av_clipd(similarity.scale, templ->scales[0], templ->scales[1]);
    return similarity;
}

lf_warp lf_pose_constrain(const lf_pose_template *templ, lf_warp pose)
{
    if (templ->options.perspective)
        return pose;
    return lf_pose_of_similarity(templ,
                                 lf_similarity_clamp(templ, lf_similarity_of_pose(templ, &pose)));
}

bool lf_pose_is_plausible(const lf_pose_template *templ, const lf_warp *pose)
{
    if (!templ->options.perspective)
        return true;
    const lf_similarity own = lf_similarity_of_pose(templ, pose),
                        allowed = lf_similarity_clamp(templ, own);
    double jacobian[4], squares = 0, nearest = INFINITY, furthest = 0;
    centre_jacobian(templ, pose, jacobian);
    for (int i = 0; i < 4; i++) {
        const lf_point corner = templ->outline.corners[i];
        const double depth = 1 + (pose->m[6] * corner.x + pose->m[7] * corner.y) / pose->m[8];
        nearest = fmin(nearest, depth);
        furthest = fmax(furthest, depth);
        squares += jacobian[i] * jacobian[i];
    }
    // A homography has no exact scale or angle, so their ranges get some slack.
    return furthest <= most_depth_ratio * nearest &&
           squares <= (most_foreshortening + 1 / most_foreshortening) * own.scale * own.scale &&
           fabs(own.scale / allowed.scale - 1) < 0.05 &&
           fabs(remainder(own.angle - allowed.angle, 2 * M_PI)) < 0.05;
}

int lf_finest_level(const lf_pose_template *templ, double scale)
{
    const double most = templ->options.perspective ? MOST_PERSPECTIVE_PIXELS : MOST_PIXELS;
    int level = 0;
    for (; level + 1 < templ->level_count &&
           (scale >= 2 || templ->core_pixels * scale * scale > most);
         level++)
        scale /= 2;
    return level;
}

int lf_coarsest_level(const lf_pose_template *templ, double scale)
{
    const lf_method method = templ->options.method;
    const double pixels = method == LF_SHAPE ? templ->core_pixels : templ->opaque_pixels;
    const double least = fmax(sqrt(coarsest[method].pixels / pixels),
                              coarsest[method].side / lf_quad_shorter_side(&templ->core));
    int level = lf_finest_level(templ, scale);
    while (level + 1 < templ->level_count && ldexp(scale, -level - 1) >= least)
        level++;
    return level;
}

void lf_pose_to_region(const lf_pose_template *templ, const lf_warp *pose, lf_region *region)
{
    const lf_rect area = templ->options.area;
    const lf_quad corners =
        lf_quad_shift(lf_warp_quad(pose, templ->outline), (lf_point){area.x, area.y});
    region->scale = lf_similarity_of_pose(templ, pose).scale;
    if (lf_search_gives_corners(&templ->options)) {
        lf_region_set_corners(region, corners);
        return;
    }
    const lf_point first = corners.corners[0], last = corners.corners[2];
    region->bounds = (lf_rect){(int)lround(first.x), (int)lround(first.y),
                               (int)lround(last.x - first.x), (int)lround(last.y - first.y)};
}

lf_warp lf_pose_of_region(const lf_pose_template *templ, const lf_region *region)
{
    const lf_rect area = templ->options.area;
    const lf_quad corners = lf_quad_shift(lf_region_outline(region), (lf_point){-area.x, -area.y});
    const lf_warp to_unit_square = {
        {1.0 / templ->image->width, 0, 0.5, 0, 1.0 / templ->image->height, 0.5, 0, 0, 1}};
    return lf_pose_constrain(templ, lf_warp_compose(to_unit_square, lf_warp_to_quad(&corners)));
}

typedef struct {
    lf_samples *samples;
    lf_raster raster;
    bool takes_border;
} sampler;

static bool list_edges(const sampler *self, lf_error *error)
{
    lf_samples *samples = self->samples;
    int count = 0;
    for (int y = -1; y <= self->raster.size.height; y++) {
        for (int x = -1; x <= self->raster.size.width; x++) {
            const lf_direction own = lf_raster_direction(&self->raster, x, y);
            const float length = lf_direction_length(own);
            if (length < LF_SHORTEST_EDGE)
                continue;
            const int lane = count++ % LF_CHUNK;
            if (lane == 0 && !lf_list_push(&samples->edges, (lf_edge_chunk){0}, error))
                return false;
            lf_edge_chunk *chunk = &samples->edges.items[samples->edges.count - 1];
            const lf_point point =
                lf_warp_apply(&self->raster.to_template, (lf_point){x + 0.5, y + 0.5});
            chunk->x[lane] = (float)point.x;
            chunk->y[lane] = (float)point.y;
            chunk->cosine[lane] = own.cosine;
            chunk->sine[lane] = own.sine;
            chunk->length[lane] = length * fmaxf(own.coherence, least_coherence);
            samples->edge_length += chunk->length[lane];
        }
    }
    return true;
}

static bool is_opaque(const lf_raster *raster, int x, int y)
{
    return lf_rect_contains((lf_rect){0, 0, raster->size.width, raster->size.height}, x, y) &&
           raster->planes[LF_ALPHA][y * raster->size.width + x] >= MOSTLY_OPAQUE;
}

static bool is_inner(const lf_raster *raster, int x, int y)
{
    return is_opaque(raster, x, y) && is_opaque(raster, x - 1, y) && is_opaque(raster, x + 1, y) &&
           is_opaque(raster, x, y - 1) && is_opaque(raster, x, y + 1);
}

// In the frame, the outermost pixels are blended with an unknown background. They are left out,
// unless the template is so thin that they are most of it.
static bool needs_border(const lf_raster *raster)
{
    int opaque = 0, inner = 0;
    for (int y = 0; y < raster->size.height; y++) {
        for (int x = 0; x < raster->size.width; x++) {
            opaque += is_opaque(raster, x, y);
            inner += is_inner(raster, x, y);
        }
    }
    return 2 * inner < opaque;
}

// The central difference, or a one-sided one next to transparency.
static float gradient_at(const lf_raster *raster, int x, int y, int right, int down)
{
    const int before = is_opaque(raster, x - right, y - down),
              after = is_opaque(raster, x + right, y + down);
    const uint8_t *own = &raster->planes[LF_LEVELS][y * raster->size.width + x];
    const ptrdiff_t step = down * raster->size.width + right;
    return (float)(own[after * step] - own[-before * step]) / (float)FFMAX(before + after, 1);
}

static void add_pixel(const sampler *self, lf_cell *cell, lf_pixel_chunk *chunk, int lane,
                      int column, int row)
{
    const lf_raster *raster = &self->raster;
    const lf_point point =
        lf_warp_apply(&self->raster.to_template, (lf_point){column + 0.5, row + 0.5});
    const double x = chunk->x[lane] = (float)point.x, y = chunk->y[lane] = (float)point.y,
                 across = chunk->across[lane] =
                     gradient_at(raster, column, row, 1, 0) / (float)self->raster.to_template.m[0],
                 down = chunk->down[lane] =
                     gradient_at(raster, column, row, 0, 1) / (float)self->raster.to_template.m[4],
                 inwards = -(across * x + down * y);
    chunk->level[lane] =
        (float)(raster->planes[LF_LEVELS][row * raster->size.width + column] - 128);
    chunk->weight[lane] = 1;
    // The first eight are the steepest-descent terms: the gradient times the homography's Jacobian.
    const double terms[LF_TERMS] = {across * x,         across * y, across,      down * x,
                                    down * y,           down,       inwards * x, inwards * y,
                                    chunk->level[lane], 1};
    for (int i = 0; i < LF_TERMS; i++)
        for (int j = 0; j < LF_TERMS; j++)
            cell->products[i][j] += terms[i] * terms[j];
}

static bool add_cell(const sampler *self, lf_rect area, lf_error *error)
{
    lf_samples *samples = self->samples;
    lf_cell cell = {.first_chunk = samples->pixels.count,
                    .outline = lf_warp_quad(&self->raster.to_template, lf_quad_of_rect(area))};
    int count = 0;
    for (int y = area.y; y < area.y + area.h; y++) {
        for (int x = area.x; x < area.x + area.w; x++) {
            if (!(self->takes_border ? is_opaque : is_inner)(&self->raster, x, y))
                continue;
            if (count % LF_CHUNK == 0 &&
                !lf_list_push(&samples->pixels, (lf_pixel_chunk){0}, error))
                return false;
            add_pixel(self, &cell, &samples->pixels.items[samples->pixels.count - 1],
                      count++ % LF_CHUNK, x, y);
        }
    }
    cell.chunk_count = samples->pixels.count - cell.first_chunk;
    const double *levels = cell.products[LF_TERM_LEVEL],
                 spread = count * levels[LF_TERM_LEVEL] - levels[LF_TERM_ONE] * levels[LF_TERM_ONE],
                 deviation = sqrt(fmax(spread, 0)) / FFMAX(count, 1);
    cell.weight = count * sqrt(fmax(deviation - NOISE_LEVELS, 0));
    samples->cell_weight += cell.weight;
    samples->pixel_count += count;
    return count == 0 || lf_list_push(&samples->cells, cell, error);
}

static bool list_cells(sampler *self, lf_error *error)
{
    const lf_raster *raster = &self->raster;
    const lf_rect core = lf_opaque_bounds(raster->planes[LF_ALPHA], raster->size.width,
                                          raster->size.height, MOSTLY_OPAQUE);
    const int columns = av_clip(core.w / SHORTEST_CELL_SIDE, 1, LF_CELLS_A_SIDE),
              rows = av_clip(core.h / SHORTEST_CELL_SIDE, 1, LF_CELLS_A_SIDE);
    self->takes_border = needs_border(raster);
    bool ok = true;
    for (int i = 0; ok && i < columns * rows; i++) {
        const int left = core.w * (i % columns) / columns, top = core.h * (i / columns) / rows;
        ok = add_cell(self,
                      (lf_rect){core.x + left, core.y + top,
                                core.w * (i % columns + 1) / columns - left,
                                core.h * (i / columns + 1) / rows - top},
                      error);
    }
    return ok;
}

static void free_samples(lf_samples *samples)
{
    if (!samples)
        return;
    free(samples->edges.items);
    free(samples->pixels.items);
    free(samples->cells.items);
    free(samples);
}

static lf_samples *make_samples(const lf_pose_template *templ, double scale, int blur,
                                bool is_first_level)
{
    lf_error error;
    const int length = lf_divide_up(blur, LF_BLUR_DIRECTIONS) * SHORT_BLUR;
    const double angle = (blur - 1) * M_PI / LF_BLUR_DIRECTIONS;
    const lf_point motion = {length * cos(angle), length * sin(angle)};
    const bool has_edges = templ->options.method == LF_SHAPE,
               has_cells = !has_edges || lf_search_gives_corners(&templ->options);
    sampler self = {.samples = lf_alloc(1, sizeof *self.samples, &error)};
    const bool ok =
        self.samples && lf_raster_init(&self.raster, templ->image, scale, &error) &&
        (!blur || lf_raster_blur(&self.raster, motion, &error)) &&
        (!has_edges || (lf_raster_add_directions(&self.raster, true, is_first_level, &error) &&
                        list_edges(&self, &error))) &&
        (!has_cells || list_cells(&self, &error));
    lf_raster_free(&self.raster);
    if (!ok) {
        free_samples(self.samples);
        return NULL;
    }
    self.samples->independent_pixels =
        self.samples->pixel_count / (1 + (double)length / SHORT_BLUR);
    return self.samples;
}

const lf_samples *lf_pose_template_samples(lf_pose_template *templ, double scale, int level,
                                           int blur)
{
    const double step =
        av_clipd(round((1 + level - log2(scale)) * SCALES_AN_OCTAVE), 0, LF_SAMPLE_SCALES - 1);
    const bool has_first_edges = level == 0 && templ->options.method == LF_SHAPE;
    lf_samples *_Atomic *slot = &templ->samples[(int)step][has_first_edges ? LF_BLURS : blur];
    lf_samples *known = *slot, *made = known
                                           ? NULL
                                           : make_samples(templ, exp2(1 - step / SCALES_AN_OCTAVE),
                                                          blur, has_first_edges);
    if (made && atomic_compare_exchange_strong(slot, &known, made))
        return made;
    // Another thread may have filled the slot meanwhile.
    free_samples(made);
    return known;
}

void lf_pose_template_free(lf_pose_template *templ)
{
    for (int step = 0; step < LF_SAMPLE_SCALES; step++)
        for (int blur = 0; blur <= LF_BLURS; blur++)
            free_samples(atomic_exchange(&templ->samples[step][blur], NULL));
}
