#include "detect/pose/shape_fit.h"

#include "detect/pose/level_fit.h"

typedef enum { ACROSS, DOWN, SCALE, ANGLE, AXES } axis;

enum { MOST_STRIDES = 4 };
static const double close_correlation = 0.9;

static double score_of(const lf_fit_stage *stage, const lf_warp *pose, double angle)
{
    const lf_rendering *rendering = stage->rendering;
    const lf_warped_plane plane = lf_fit_stage_plane(stage, pose, true);
    const lf_edge_sums sums = stage->pyramid->functions->pose->sum_edges(
        &plane, rendering->edges.items, rendering->edges.count, (float)cos(2 * angle),
        (float)sin(2 * angle));
    return sums.lengths > stage->least_share * rendering->edge_length ? sums.products / sums.lengths
                                                                      : -INFINITY;
}

double lf_shape_score(const lf_fit_stage *stage, const lf_warp *pose)
{
    return score_of(stage, pose, lf_model_similarity(stage->model, pose).angle);
}

typedef struct {
    lf_similarity similarity;
    double score;
} trial;

// A stride moves the template's pixels by that many of the level's, on average.
static trial moved(const lf_fit_stage *stage, lf_similarity similarity, axis along, double stride)
{
    const lf_model *model = stage->model;
    const double pixels = ldexp(stride, stage->level),
                 radius = lf_distance(model->core.corners[0], model->core.corners[2]) / sqrt(12);
    similarity.centre.x += along == ACROSS ? pixels : 0;
    similarity.centre.y += along == DOWN ? pixels : 0;
    similarity.angle += along == ANGLE ? pixels / (radius * similarity.scale) : 0;
    similarity.scale += along == SCALE ? pixels / radius : 0;
    similarity = lf_model_confine(model, similarity);
    const lf_warp pose = lf_model_pose(model, similarity);
    return (trial){similarity, score_of(stage, &pose, similarity.angle)};
}

// Uphill, and then to the top of the parabola through the last three.
static trial climb(const lf_fit_stage *stage, trial best, axis along, double stride)
{
    trial behind = moved(stage, best.similarity, along, -stride),
          ahead = moved(stage, best.similarity, along, stride);
    if (behind.score > ahead.score) {
        FFSWAP(trial, behind, ahead);
        stride = -stride;
    }
    for (int i = 0; i < MOST_STRIDES && ahead.score > best.score; i++) {
        behind = best;
        best = ahead;
        ahead = moved(stage, best.similarity, along, stride);
    }
    const double bend = 2 * best.score - behind.score - ahead.score;
    if (!(bend > 0 && isfinite(bend) && ahead.score <= best.score))
        return best;
    const trial top =
        moved(stage, best.similarity, along, stride * (ahead.score - behind.score) / (2 * bend));
    return top.score > best.score ? top : best;
}

lf_scored_pose lf_shape_fit(const lf_fit_stage *stage, lf_warp pose)
{
    const lf_model *model = stage->model;
    const bool is_free[AXES] = {true, true, model->scales[0] < model->scales[1],
                                model->angles[0] < model->angles[1]};
    trial best = moved(stage, lf_model_similarity(model, &pose), ACROSS, 0);
    for (int round = 0; round < (stage->is_precise ? 3 : 1); round++)
        for (axis along = 0; along < AXES; along++)
            if (is_free[along])
                best = climb(stage, best, along, ldexp(0.6, -round));
    pose = lf_model_pose(model, best.similarity);
    // Where the levels match too, they place it ten times as exactly.
    if (stage->is_precise && stage->rendering->cells.count > 0 &&
        lf_level_score(stage, &pose) >= close_correlation)
        pose = lf_level_fit(stage, pose).pose;
    return (lf_scored_pose){pose, best.score};
}
