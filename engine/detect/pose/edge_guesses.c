#include "detect/pose/edge_guesses.h"

#include <libavutil/lfg.h>

enum { MOST_PATTERNS = 20000, MOST_EDGES = EDGE_BATCH * EDGE_BATCHES };

// What half a step in size or angle may cost of a total, and how many pixels it may move them.
static const double step_loss = 0.1, shortest_move = 0.35, longest_move = 0.8;

// What an instance that just reaches its limit has of a perfect one's total, over that limit.
static const double edge_shares[LF_METHOD_COUNT] = {
    [LF_NCC] = 0.7, [LF_SSD] = 0.6, [LF_SHAPE] = 0.9};

// The patterns of one size.
typedef struct {
    lf_edge_guesser *guesser;
    const lf_model *model;
    int number, level;
    double scale;
    lf_sketch sketch;
    double step; // to the next angle in radians, and to the next size as a share
    double retention;
} series;

void lf_edge_guesser_free(lf_edge_guesser *guesser)
{
    free(guesser->patterns.items);
    free(guesser->sources.items);
    free(guesser->tests.items);
    free(guesser->places.items);
}

// From what the sketch loses when it moves by a pixel. A loss grows with the square of the move.
static void choose_step(series *self)
{
    const lf_sketch *sketch = &self->sketch;
    double own = 0, moved = 0, spread = 0;
    for (int y = -1; y <= sketch->size.height; y++) {
        for (int x = -1; x <= sketch->size.width; x++) {
            const lf_direction edge = lf_sketch_direction(sketch, x, y),
                               right = lf_sketch_direction(sketch, x + 1, y),
                               below = lf_sketch_direction(sketch, x, y + 1);
            const double energy = edge.cosine * edge.cosine + edge.sine * edge.sine,
                         radius = lf_distance(
                             (lf_point){x + 0.5, y + 0.5},
                             (lf_point){sketch->size.width / 2.0, sketch->size.height / 2.0});
            own += energy;
            spread += energy * radius * radius;
            moved += (edge.cosine * (right.cosine + below.cosine) +
                      edge.sine * (right.sine + below.sine)) /
                     2;
        }
    }
    const double loss = own > 0 ? av_clipd(1 - moved / own, 0.01, 1) : 1,
                 move = av_clipd(sqrt(step_loss / loss), shortest_move, longest_move);
    // Half a step of angle also turns each direction.
    self->step = fmin(2 * move / sqrt(own > 0 ? spread / own : 1), 0.3);
    self->retention = (1 - loss / 3) * (1 - step_loss);
}

typedef LF_LIST(edge_point) edge_list;

// As they lie in the level if the template's centre is on its corner.
static bool list_edges(const series *self, const lf_warp *pose, double angle, edge_list *edges,
                       lf_error *error)
{
    const double share = ldexp(1, -self->level);
    const lf_warp to_level = lf_warp_join(*pose, lf_warp_scaling(share, share, (lf_point){0, 0})),
                  to_sketch = lf_warp_invert(lf_warp_join(
                      lf_sketch_to_pose(self->model->image, self->sketch.size), to_level));
    const lf_quad core = lf_warp_quad(&to_level, self->model->core);
    const lf_rect bounds = lf_rect_grow(lf_quad_bounds(&core), 1);
    const float cosine = EDGE_UNIT * (float)cos(2 * angle),
                sine = EDGE_UNIT * (float)sin(2 * angle);
    for (int y = bounds.y; y < bounds.y + bounds.h; y++) {
        for (int x = bounds.x; x < bounds.x + bounds.w; x++) {
            const lf_direction own = lf_sketch_sample_direction(
                &self->sketch, lf_warp_apply(&to_sketch, (lf_point){x + 0.5, y + 0.5}));
            const edge_point edge = {(short)x, (short)y,
                                     (short)lrintf(own.cosine * cosine - own.sine * sine),
                                     (short)lrintf(own.sine * cosine + own.cosine * sine)};
            if (lf_direction_length(own) >= LF_SHORTEST_EDGE * 0.8F &&
                !lf_list_push(edges, edge, error))
                return false;
        }
    }
    return true;
}

// Each batch is a fair sample of all. Returns the corner from which the pattern counts.
static lf_point draw_edges(edge_pattern *pattern, edge_list *edges)
{
    AVLFG random;
    av_lfg_init(&random, 1);
    const int count = FFMIN(edges->count, MOST_EDGES);
    int left = INT_MAX, top = INT_MAX;
    for (int i = 0; i < count; i++) {
        const int other = i + (int)(av_lfg_get(&random) % (unsigned)(edges->count - i));
        FFSWAP(edge_point, edges->items[i], edges->items[other]);
        left = FFMIN(left, edges->items[i].x);
        top = FFMIN(top, edges->items[i].y);
    }
    pattern->batches = lf_divide_up(count, EDGE_BATCH);
    for (int i = 0; i < count; i++) {
        const edge_point own = edges->items[i];
        pattern->edges[i] =
            (edge_point){(short)(own.x - left), (short)(own.y - top), own.cosine, own.sine};
        pattern->width = FFMAX(pattern->width, own.x - left + 1);
        pattern->height = FFMAX(pattern->height, own.y - top + 1);
    }
    return (lf_point){left, top};
}

static bool add_pattern(const series *self, double angle, lf_error *error)
{
    lf_edge_guesser *guesser = self->guesser;
    const lf_template *image = self->model->image;
    // Upright, its pixels lie on the level's.
    const lf_point centre = {fmod(image->width * self->scale / 2, 1 << self->level),
                             fmod(image->height * self->scale / 2, 1 << self->level)};
    lf_warp pose = lf_model_pose(self->model, (lf_similarity){centre, angle, self->scale});
    edge_list edges = {0};
    bool ok =
        (guesser->patterns.count < MOST_PATTERNS ||
         lf_fail_usage(error, "%s needs too many sizes and angles; narrow --scales or --angles",
                       image->name)) &&
        list_edges(self, &pose, angle, &edges, error);
    if (ok && edges.count > 0) {
        edge_pattern pattern = {.shift = self->level};
        const lf_point corner = draw_edges(&pattern, &edges);
        pose.m[2] -= ldexp(corner.x + LF_DIRECTION_MARGIN, self->level);
        pose.m[5] -= ldexp(corner.y + LF_DIRECTION_MARGIN, self->level);
        const lf_edge_source source = {self->number, pose, edges.count,
                                       lf_best_edge_total(&pattern), self->retention};
        ok = lf_list_push(&guesser->sources, source, error) &&
             lf_list_push(&guesser->tests, (edge_test){{0}}, error) &&
             lf_list_push(&guesser->patterns, pattern, error);
    }
    free(edges.items);
    return ok;
}

// From the one that is nearest to upright.
static bool add_angles(const series *self, double first, lf_error *error)
{
    const double *range = self->model->angles;
    const double width = self->model->options.perspective ? 0 : fmin(range[1] - range[0], 2 * M_PI);
    const bool is_circle = width > 2 * M_PI - self->step;
    const double step = is_circle ? 2 * M_PI / ceil(2 * M_PI / self->step) : self->step;
    const int below = is_circle || width == 0 ? 0 : (int)lround((first - range[0]) / step),
              above = width == 0  ? 0
                      : is_circle ? (int)lround(2 * M_PI / step) - 1
                                  : (int)lround((range[1] - first) / step);
    bool ok = true;
    for (int i = -below; ok && i <= above; i++)
        ok = add_pattern(
            self, lf_model_confine(self->model, (lf_similarity){.angle = first + i * step}).angle,
            error);
    return ok;
}

static bool add_size(series *self, lf_similarity similarity, lf_error *error)
{
    const lf_model *model = self->model;
    self->scale = similarity.scale;
    self->level = lf_model_coarsest_level(model, similarity.scale);
    bool ok =
        lf_sketch_init(&self->sketch, model->image, ldexp(similarity.scale, -self->level), error) &&
        lf_sketch_add_directions(&self->sketch, model->options.method == LF_SHAPE, self->level == 0,
                                 error);
    if (ok) {
        choose_step(self);
        ok = add_angles(self, similarity.angle, error);
    }
    lf_sketch_free(&self->sketch);
    return ok;
}

bool lf_edge_guesser_add(lf_edge_guesser *guesser, const lf_model *model, int number,
                         lf_error *error)
{
    const int earlier = guesser->patterns.count;
    const lf_similarity first = lf_model_confine(model, (lf_similarity){.scale = 1});
    series self = {guesser, model, .number = number};
    bool ok = add_size(&self, first, error);
    const double first_step = self.step;
    for (int way = 0; ok && !model->options.perspective && way < 2; way++) {
        lf_similarity similarity = first;
        for (self.step = first_step;
             ok && fabs(log(similarity.scale / model->scales[way])) > self.step / 2;) {
            similarity.scale *= exp(way ? self.step : -self.step);
            similarity = lf_model_confine(model, similarity);
            ok = add_size(&self, similarity, error);
        }
    }
    return ok && (guesser->patterns.count > earlier ||
                  lf_fail(error, "template %s has no edges to be found by", model->image->name));
}

void lf_edge_guesser_keep(lf_edge_guesser *guesser, int count)
{
    guesser->patterns.count = guesser->sources.count = guesser->tests.count = count;
}

unsigned lf_edge_guesser_levels(const lf_edge_guesser *guesser)
{
    unsigned levels = 0;
    for (int i = 0; i < guesser->patterns.count; i++)
        levels |= 1U << guesser->patterns.items[i].shift;
    return levels;
}

bool lf_edge_guesser_run(lf_edge_guesser *guesser, lf_backend *backend, const lf_pyramid *pyramid,
                         const lf_model *models, const lf_limits *limits, lf_guesses *guesses,
                         lf_error *error)
{
    for (int i = 0; i < guesser->patterns.count; i++) {
        const lf_edge_source *source = &guesser->sources.items[i];
        const double share = limits[source->model].min_score * source->retention *
                             edge_shares[models[source->model].options.method];
        guesser->tests.items[i] =
            lf_edge_test_of(&guesser->patterns.items[i], source->population, share);
    }
    if (!lf_backend_search_edges(backend, pyramid->directions, guesser->tests.items,
                                 &guesser->places, error) ||
        !lf_list_reserve(guesses, guesser->places.count, error))
        return false;
    for (int i = 0; i < guesser->places.count; i++) {
        const edge_place place = guesser->places.items[i];
        const lf_edge_source *source = &guesser->sources.items[place.pattern];
        const int shift = guesser->patterns.items[place.pattern].shift;
        lf_guess guess = {source->model, source->pose,
                          place.total / (source->best_total * source->retention), 2 << shift};
        guess.pose.m[2] += place.x << shift;
        guess.pose.m[5] += place.y << shift;
        guesses->items[guesses->count++] = guess;
    }
    return true;
}
