#include "detect/pose/edge_matching.h"

#include <libavutil/lfg.h>

enum { MOST_PATTERNS = 20000, MOST_EDGES = EDGE_BATCH * EDGE_BATCHES };

// Steps in scale and angle are sized so that an instance halfway between two loses a tenth of its
// score. That half step moves the average edge by a number of pixels within these bounds.
static const double step_loss = 0.1, shortest_move = 0.35, longest_move = 0.8;

// An instance with score s has at least about s times this share of the best possible edge total.
static const double edge_shares[LF_METHOD_COUNT] = {
    [LF_NCC] = 0.7, [LF_SSD] = 0.6, [LF_SHAPE] = 0.9};

// What turns a pattern's match into a hypothesis.
struct lf_edge_source {
    int label;
    lf_warp pose;      // of an instance that the pattern matches at position (0, 0)
    int population;    // how many edges the pattern's were sampled from
    double best_total; // see lf_best_edge_total
    double retention;  // the share of that left to an instance between pixels and between steps
    double edge_share; // for the template's method
};

// Makes the patterns of one scale.
typedef struct {
    lf_edge_matcher *matcher;
    const lf_pose_template *templ;
    int label, level;
    double scale;
    lf_raster raster;
    double step; // to the next angle in radians, and to the logarithm of the next scale
    double retention;
} scale_step;

void lf_edge_matcher_free(lf_edge_matcher *matcher)
{
    free(matcher->patterns.items);
    free(matcher->sources.items);
    free(matcher->tests.items);
    free(matcher->places.items);
}

// Measures the score that the raster loses when shifted by a pixel. Small losses grow with the
// square of the shift, which gives the shift, and so the step, that loses `step_loss`.
static void measure_step(scale_step *self)
{
    const lf_raster *raster = &self->raster;
    double own = 0, moved = 0, spread = 0;
    for (int y = -1; y <= raster->size.height; y++) {
        for (int x = -1; x <= raster->size.width; x++) {
            const lf_direction edge = lf_raster_direction(raster, x, y),
                               right = lf_raster_direction(raster, x + 1, y),
                               below = lf_raster_direction(raster, x, y + 1);
            const double energy = edge.cosine * edge.cosine + edge.sine * edge.sine,
                         radius = lf_distance(
                             (lf_point){x + 0.5, y + 0.5},
                             (lf_point){raster->size.width / 2.0, raster->size.height / 2.0});
            own += energy;
            spread += energy * radius * radius;
            moved += (edge.cosine * (right.cosine + below.cosine) +
                      edge.sine * (right.sine + below.sine)) /
                     2;
        }
    }
    const double loss = own > 0 ? av_clipd(1 - moved / own, 0.01, 1) : 1,
                 move = av_clipd(sqrt(step_loss / loss), shortest_move, longest_move);
    // The step is capped, because a rotation not only moves the edges but also turns them.
    self->step = fmin(2 * move / sqrt(own > 0 ? spread / own : 1), 0.3);
    self->retention = (1 - loss / 3) * (1 - step_loss);
}

typedef LF_LIST(edge_point) edge_list;

// Lists the edges of an instance in that pose, at the pixels of the pyramid level.
static bool list_edges(const scale_step *self, const lf_warp *pose, double angle, edge_list *edges,
                       lf_error *error)
{
    const double share = ldexp(1, -self->level);
    const lf_warp to_level = lf_warp_compose(*pose, lf_warp_scaling(share, (lf_point){0, 0})),
                  to_raster = lf_warp_invert(lf_warp_compose(self->raster.to_template, to_level));
    const lf_quad core = lf_warp_quad(&to_level, self->templ->core);
    const lf_rect bounds = lf_rect_grow(lf_quad_bounds(&core), 1);
    const float cosine = EDGE_UNIT * (float)cos(2 * angle),
                sine = EDGE_UNIT * (float)sin(2 * angle);
    for (int y = bounds.y; y < bounds.y + bounds.h; y++) {
        for (int x = bounds.x; x < bounds.x + bounds.w; x++) {
            const lf_direction own = lf_raster_sample_direction(
                &self->raster, lf_warp_apply(&to_raster, (lf_point){x + 0.5, y + 0.5}));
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

// Shuffles the edges, so that each batch is a random sample. Returns the pattern's top left corner.
static lf_point sample_edges(edge_pattern *pattern, edge_list *edges)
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

static bool add_pattern(const scale_step *self, double angle, lf_error *error)
{
    lf_edge_matcher *matcher = self->matcher;
    const lf_template *image = self->templ->image;
    // With this centre, an upright instance has its corner on a corner of the level's pixels.
    const lf_point centre = {fmod(image->width * self->scale / 2, 1 << self->level),
                             fmod(image->height * self->scale / 2, 1 << self->level)};
    lf_warp pose = lf_pose_of_similarity(self->templ, (lf_similarity){centre, angle, self->scale});
    edge_list edges = {0};
    bool ok =
        (matcher->patterns.count < MOST_PATTERNS ||
         lf_fail_usage(error, "%s needs too many sizes and angles; narrow {{scales}} or {{angles}}",
                       image->name)) &&
        list_edges(self, &pose, angle, &edges, error);
    if (ok && edges.count > 0) {
        edge_pattern pattern = {.shift = self->level};
        const lf_point corner = sample_edges(&pattern, &edges);
        pose.m[2] -= ldexp(corner.x + LF_DIRECTION_MARGIN, self->level);
        pose.m[5] -= ldexp(corner.y + LF_DIRECTION_MARGIN, self->level);
        const struct lf_edge_source source = {
            self->label,     pose,
            edges.count,     lf_best_edge_total(&pattern),
            self->retention, edge_shares[self->templ->options.method]};
        ok = lf_list_push(&matcher->sources, source, error) &&
             lf_list_push(&matcher->tests, (edge_test){{0}}, error) &&
             lf_list_push(&matcher->patterns, pattern, error);
    }
    free(edges.items);
    return ok;
}

// Steps both ways from `first`, the allowed angle that is nearest to upright.
static bool add_angles(const scale_step *self, double first, lf_error *error)
{
    const double *range = self->templ->angles;
    const double width = self->templ->options.perspective ? 0 : fmin(range[1] - range[0], 2 * M_PI);
    const bool is_circle = width > 2 * M_PI - self->step;
    const double step = is_circle ? 2 * M_PI / ceil(2 * M_PI / self->step) : self->step;
    const int below = is_circle || width == 0 ? 0 : (int)lround((first - range[0]) / step),
              above = width == 0  ? 0
                      : is_circle ? (int)lround(2 * M_PI / step) - 1
                                  : (int)lround((range[1] - first) / step);
    bool ok = true;
    for (int i = -below; ok && i <= above; i++)
        ok = add_pattern(
            self,
            lf_similarity_clamp(self->templ, (lf_similarity){.angle = first + i * step}).angle,
            error);
    return ok;
}

static bool add_scale(scale_step *self, lf_similarity similarity, lf_error *error)
{
    const lf_pose_template *templ = self->templ;
    self->scale = similarity.scale;
    self->level = lf_coarsest_level(templ, similarity.scale);
    bool ok =
        lf_raster_init(&self->raster, templ->image, ldexp(similarity.scale, -self->level), error) &&
        lf_raster_add_directions(&self->raster, templ->options.method == LF_SHAPE, self->level == 0,
                                 error);
    if (ok) {
        measure_step(self);
        ok = add_angles(self, similarity.angle, error);
    }
    lf_raster_free(&self->raster);
    return ok;
}

bool lf_edge_matcher_add(lf_edge_matcher *matcher, const lf_pose_template *templ, int label,
                         lf_error *error)
{
    const int earlier = matcher->patterns.count;
    const lf_similarity first = lf_similarity_clamp(templ, (lf_similarity){.scale = 1});
    scale_step self = {matcher, templ, .label = label};
    bool ok = add_scale(&self, first, error);
    const double first_step = self.step;
    for (int way = 0; ok && !templ->options.perspective && way < 2; way++) {
        lf_similarity similarity = first;
        for (self.step = first_step;
             ok && fabs(log(similarity.scale / templ->scales[way])) > self.step / 2;) {
            similarity.scale *= exp(way ? self.step : -self.step);
            similarity = lf_similarity_clamp(templ, similarity);
            ok = add_scale(&self, similarity, error);
        }
    }
    return ok && (matcher->patterns.count > earlier ||
                  lf_fail(error, "template %s has no edges to be found by", templ->image->name));
}

void lf_edge_matcher_truncate(lf_edge_matcher *matcher, int count)
{
    matcher->patterns.count = matcher->sources.count = matcher->tests.count = count;
}

bool lf_edge_matcher_run(lf_edge_matcher *matcher, const lf_search_call *call, lf_pyramid *pyramid,
                         lf_workers *workers, const lf_limits *limits, lf_hypotheses *hypotheses,
                         lf_error *error)
{
    unsigned levels = 0;
    for (int i = 0; i < matcher->patterns.count; i++) {
        const edge_pattern *pattern = &matcher->patterns.items[i];
        const struct lf_edge_source *source = &matcher->sources.items[i];
        const double share =
            limits[source->label].min_score * source->retention * source->edge_share;
        matcher->tests.items[i] = lf_edge_test_of(pattern, source->population, share);
        levels |= 1U << pattern->shift;
    }
    lf_pyramid_complete(pyramid, levels, workers);
    if (!lf_searcher_search_edges(call->searcher, pyramid->directions, matcher->tests.items,
                                  &matcher->places, call->times, error) ||
        !lf_list_reserve(hypotheses, matcher->places.count, error))
        return false;
    for (int i = 0; i < matcher->places.count; i++) {
        const edge_place place = matcher->places.items[i];
        const struct lf_edge_source *source = &matcher->sources.items[place.pattern];
        const int shift = matcher->patterns.items[place.pattern].shift;
        lf_hypothesis hypothesis = {source->label, source->pose,
                                    place.total / (source->best_total * source->retention),
                                    2 << shift};
        hypothesis.pose.m[2] += place.x << shift;
        hypothesis.pose.m[5] += place.y << shift;
        hypotheses->items[hypotheses->count++] = hypothesis;
    }
    return true;
}
