#include "detect/pose/ransac.h"

#include "core/statistics.h"
#include "search/rect_index.h"

// In pixels of a keypoint's level: how far its affine frame holds, and the error of its position.
enum { NEIGHBOURHOOD = 40, POSITION_ERROR = 2 };
enum { MOST_REFITS = 4, STRONG_SUPPORT = 5 };

// The relative error of a correspondence's Jacobian.
static const double jacobian_error = 0.25;

static lf_warp affine_pose(const lf_correspondence *match)
{
    const double *j = match->jacobian;
    const lf_point from = match->from, to = match->to;
    return (lf_warp){{j[0], j[1], to.x - j[0] * from.x - j[1] * from.y, j[2], j[3],
                      to.y - j[2] * from.x - j[3] * from.y, 0, 0, 1}};
}

static bool jacobians_agree(const double a[4], const double b[4], double tolerance)
{
    double difference = 0, size = 0;
    for (int i = 0; i < 4; i++) {
        difference += (a[i] - b[i]) * (a[i] - b[i]);
        size += a[i] * a[i] + b[i] * b[i];
    }
    return difference <= tolerance * tolerance * size / 2;
}

// Two correspondences can be neighbours only if these rectangles intersect.
static lf_rect neighbourhood_of(const lf_correspondence *match)
{
    return lf_rect_grow((lf_rect){(int)match->to.x, (int)match->to.y, 0, 0},
                        (int)(NEIGHBOURHOOD * match->pixel / 2));
}

// Counts the neighbours that the match's affine frame predicts. Its similarity breaks ties.
static double support_of(const lf_correspondence *level, const lf_rect_index *index,
                         const lf_correspondence *match)
{
    const lf_warp pose = affine_pose(match);
    const double reach = NEIGHBOURHOOD * match->pixel, slack = POSITION_ERROR * match->pixel;
    double support = match->similarity;
    for (lf_nearby near = lf_rect_index_near(index, neighbourhood_of(match));
         lf_nearby_next(&near);) {
        const lf_correspondence *other = &level[near.number];
        if (!jacobians_agree(match->jacobian, other->jacobian, 2 * jacobian_error))
            continue;
        const double distance = lf_distance(match->to, other->to);
        support += distance > 2 * slack && distance < reach &&
                   lf_distance(lf_warp_apply(&pose, other->from), other->to) <
                       slack + jacobian_error * distance;
    }
    return support;
}

typedef struct {
    int index; // of its correspondence
    double support;
} sample;

static int best_supported_first(const void *first, const void *second)
{
    const sample *a = first, *b = second;
    return a->support != b->support ? FFDIFFSIGN(b->support, a->support) : a->index - b->index;
}

static bool rank_samples(const lf_correspondences *all, lf_size area, sample *samples,
                         lf_error *error)
{
    for (int first = 0, end = 0; first < all->count; first = end) {
        const lf_correspondence *level = &all->items[first];
        while (end < all->count && all->items[end].pixel == level->pixel)
            end++;
        lf_rect_index index;
        if (!lf_rect_index_init(&index, area, end - first, error))
            return false;
        for (int i = first; i < end; i++)
            lf_rect_index_add(&index, i - first, neighbourhood_of(&all->items[i]));
        for (int i = first; i < end; i++)
            samples[i] = (sample){i, support_of(level, &index, &all->items[i])};
        lf_rect_index_free(&index);
    }
    qsort(samples, (size_t)all->count, sizeof *samples, best_supported_first);
    return true;
}

// A homography that has grown from one correspondence, and where its inliers lie in the frame.
typedef struct {
    const lf_correspondence *seed;
    lf_warp pose;
    lf_point centroid;
    double radius;
    int inliers;
} consensus;

// The threshold widens with the distance from the known inliers, where the pose is extrapolated.
static bool is_inlier(const consensus *self, const lf_correspondence *match)
{
    const double pixel = fmax(self->seed->pixel, match->pixel),
                 beyond = lf_distance(self->centroid, match->to) - self->radius;
    return beyond < NEIGHBOURHOOD * self->seed->pixel + self->radius &&
           jacobians_agree(self->seed->jacobian, match->jacobian,
                           (self->inliers > 1 ? 3 : 2) * jacobian_error) &&
           lf_distance(lf_warp_apply(&self->pose, match->from), match->to) <
               POSITION_ERROR * pixel + jacobian_error * fmax(beyond, 0) + 0.03 * self->radius;
}

// Fits the homography to the inliers by the direct linear transform, in coordinates that are
// normalised about the seed. Returns whether there were more inliers than before.
static bool refit(consensus *self, const lf_correspondences *all)
{
    const lf_correspondence *seed = self->seed;
    const double *jacobian = seed->jacobian, unit = NEIGHBOURHOOD * seed->pixel,
                 scale = sqrt(fabs(jacobian[0] * jacobian[3] - jacobian[1] * jacobian[2]));
    lf_equations equations = {.count = LF_MOST_UNKNOWNS};
    lf_point sum = {0, 0};
    double squares = 0;
    int inliers = 0;
    for (const lf_correspondence *match = all->items; match < all->items + all->count; match++) {
        if (!is_inlier(self, match))
            continue;
        const double x = (match->from.x - seed->from.x) * scale / unit,
                     y = (match->from.y - seed->from.y) * scale / unit,
                     u = (match->to.x - seed->to.x) / unit, v = (match->to.y - seed->to.y) / unit,
                     weight = unit * unit / (match->pixel * match->pixel);
        lf_equations_add(&equations, (double[]){x, y, 1, 0, 0, 0, -x * u, -y * u}, u, weight);
        lf_equations_add(&equations, (double[]){0, 0, 0, x, y, 1, -x * v, -y * v}, v, weight);
        sum = (lf_point){sum.x + u, sum.y + v};
        squares += u * u + v * v;
        inliers++;
    }
    // A prior keeps few or collinear inliers solvable: the seed's Jacobian, and no perspective.
    static const int entries[6] = {0, 1, 3, 4, 6, 7};
    for (int i = 0; i < 6; i++) {
        const double weight = (i < 4 ? 2 : 32) / (jacobian_error * jacobian_error);
        equations.matrix[entries[i]][entries[i]] += weight;
        equations.right[entries[i]] += i < 4 ? weight * jacobian[i] / scale : 0;
    }
    if (inliers < 2 || !lf_equations_solve(&equations))
        return false;
    lf_warp fitted = {.m[8] = 1};
    memcpy(fitted.m, equations.right, sizeof equations.right);
    const double shrink = scale / unit;
    const lf_warp normalise =
        lf_warp_scaling(shrink, (lf_point){-seed->from.x * shrink, -seed->from.y * shrink});
    const lf_point mean = {sum.x / inliers, sum.y / inliers};
    const bool has_grown = inliers > self->inliers;
    self->pose =
        lf_warp_compose(lf_warp_compose(normalise, fitted), lf_warp_scaling(unit, seed->to));
    self->centroid = (lf_point){seed->to.x + unit * mean.x, seed->to.y + unit * mean.y};
    self->radius = unit * sqrt(2 * fmax(squares / inliers - mean.x * mean.x - mean.y * mean.y, 0));
    self->inliers = inliers;
    return has_grown;
}

bool lf_ransac(const lf_correspondences *all, lf_size area, int label, int most_weak,
               lf_hypotheses *hypotheses, lf_error *error)
{
    bool *is_explained = lf_alloc((size_t)all->count, sizeof *is_explained, error);
    sample *samples = lf_alloc((size_t)all->count, sizeof *samples, error);
    bool ok = is_explained && samples && rank_samples(all, area, samples, error);
    for (int i = 0; ok && most_weak > 0 && i < all->count; i++) {
        if (is_explained[samples[i].index])
            continue;
        const lf_correspondence *seed = &all->items[samples[i].index];
        consensus best = {seed, affine_pose(seed), seed->to, .inliers = 1};
        for (int refits = 0; refits < MOST_REFITS && refit(&best, all);)
            refits++;
        for (int j = 0; best.inliers > 3 && j < all->count; j++)
            is_explained[j] |= is_inlier(&best, &all->items[j]);
        const lf_hypothesis found = {label, best.pose, best.inliers + seed->similarity,
                                     POSITION_ERROR * seed->pixel};
        ok = lf_list_push(hypotheses, found, error);
        most_weak -= samples[i].support < STRONG_SUPPORT;
    }
    free(samples);
    free(is_explained);
    return ok;
}
