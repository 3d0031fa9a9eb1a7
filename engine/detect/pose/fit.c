#include "detect/pose/fit.h"

// How far under its final score a true instance may be in a coarser level.
static const double coarse_margins[LF_METHOD_COUNT] = {
    [LF_NCC] = 0.12, [LF_SSD] = 0.03, [LF_SHAPE] = 0.17};
static const double perspective_margin = 0.45;

// The share of a template that must lie within the search area, without perspective and with it.
static const double visible_to_find[2] = {0.75, 0.3}, visible_to_track[2] = {0.45, 0.2};

// Blur spoils the fine levels. So in perspective the score is the best of all levels with enough
// pixels, and a level that scores `blur_loss` under a coarser one does not change the pose either.
enum { FEWEST_TRUSTED_PIXELS = 1000, MOST_BLURRED_PIXELS = 8000 };
static const double blur_loss = 0.15, sharp_score = 0.95;

enum { MOST_STRIDES = 4, MOST_GRID_RADIUS = 12, NEARBY_STARTS = 3, COLOR_SAMPLES = 32 };

// The mean product of the template's edge directions and the frame's. It is 1 for an exact copy,
// and can be more for a crisper one.
static double shape_score(const lf_fit_level *level, const lf_warp *pose, double angle)
{
    const lf_samples *samples = level->samples;
    const lf_warped_plane plane =
        lf_pyramid_warp(level->pyramid, level->index, pose, &level->templ->core, true);
    const lf_edge_sums sums =
        level->pyramid->functions->sum_edges(&plane, samples->edges.items, samples->edges.count,
                                             (float)cos(2 * angle), (float)sin(2 * angle));
    return sums.lengths > level->min_visible * samples->edge_length ? sums.products / sums.lengths
                                                                    : -INFINITY;
}

typedef enum { AXIS_X, AXIS_Y, AXIS_SCALE, AXIS_ANGLE, AXES } axis;

typedef struct {
    lf_similarity similarity;
    double score;
} probe;

// `stride` is how far the template's pixels move on average, in pixels of the level.
static probe probe_along(const lf_fit_level *level, lf_similarity from, axis along, double stride)
{
    const lf_pose_template *templ = level->templ;
    const double pixels = ldexp(stride, level->index),
                 radius = lf_distance(templ->core.corners[0], templ->core.corners[2]) / sqrt(12);
    from.centre.x += along == AXIS_X ? pixels : 0;
    from.centre.y += along == AXIS_Y ? pixels : 0;
    from.angle += along == AXIS_ANGLE ? pixels / (radius * from.scale) : 0;
    from.scale += along == AXIS_SCALE ? pixels / radius : 0;
    const lf_similarity moved = lf_similarity_clamp(templ, from);
    const lf_warp pose = lf_pose_of_similarity(templ, moved);
    return (probe){moved, shape_score(level, &pose, moved.angle)};
}

// Walks uphill, and then tries the vertex of the parabola through the last three probes.
static probe line_search(const lf_fit_level *level, probe best, axis along, double stride)
{
    probe behind = probe_along(level, best.similarity, along, -stride),
          ahead = probe_along(level, best.similarity, along, stride);
    if (behind.score > ahead.score) {
        FFSWAP(probe, behind, ahead);
        stride = -stride;
    }
    for (int i = 0; i < MOST_STRIDES && ahead.score > best.score; i++) {
        behind = best;
        best = ahead;
        ahead = probe_along(level, best.similarity, along, stride);
    }
    const double curvature = 2 * best.score - behind.score - ahead.score;
    if (!(curvature > 0 && isfinite(curvature) && ahead.score <= best.score))
        return best;
    const probe vertex = probe_along(level, best.similarity, along,
                                     stride * (ahead.score - behind.score) / (2 * curvature));
    return vertex.score > best.score ? vertex : best;
}

static lf_scored_pose coordinate_ascent(const lf_fit_level *level, lf_warp pose)
{
    const lf_pose_template *templ = level->templ;
    const bool is_free[AXES] = {true, true, templ->scales[0] < templ->scales[1],
                                templ->angles[0] < templ->angles[1]};
    probe best = probe_along(level, lf_similarity_of_pose(templ, &pose), AXIS_X, 0);
    for (int round = 0; round < (level->is_final ? 3 : 1); round++)
        for (axis along = 0; along < AXES; along++)
            if (is_free[along])
                best = line_search(level, best, along, ldexp(0.6, -round));
    pose = lf_pose_of_similarity(templ, best.similarity);
    // If the gray levels correlate well too, Gauss-Newton places it ten times as exactly.
    if (level->is_final && level->samples->cells.count > 0 &&
        lf_intensity_score(level, &pose) >= 0.9)
        pose = lf_gauss_newton_fit(level, pose).pose;
    return (lf_scored_pose){pose, best.score};
}

// The caller has set the index of the level, and this fills in the pointers.
static bool load_samples(const lf_fitter *self, lf_fit_level *level, const lf_warp *pose, int blur)
{
    const double scale = lf_similarity_of_pose(self->templ, pose).scale;
    level->templ = self->templ;
    level->pyramid = self->pyramid;
    level->samples = lf_pose_template_samples(self->templ, scale, level->index, blur);
    if (!level->samples)
        *self->out_of_memory = true;
    return level->samples != NULL;
}

static bool colors_match(const lf_fitter *self, const lf_warp *pose)
{
    const lf_template *image = self->templ->image;
    const lf_pyramid_level *level = &self->pyramid->levels[1];
    lf_color_tally tally = {0};
    for (int i = 0; self->pyramid->level_count > 1 && i < COLOR_SAMPLES * COLOR_SAMPLES; i++) {
        const int x = (2 * (i % COLOR_SAMPLES) + 1) * image->width / (2 * COLOR_SAMPLES),
                  y = (2 * (i / COLOR_SAMPLES) + 1) * image->height / (2 * COLOR_SAMPLES),
                  pixel = y * image->width + x;
        const lf_point at = lf_warp_apply(
            pose, (lf_point){x + 0.5 - image->width / 2.0, y + 0.5 - image->height / 2.0});
        if (image->planes[LF_ALPHA][pixel] < 128 ||
            !(at.x >= 0 && at.y >= 0 && at.x < 2 * level->size.width &&
              at.y < 2 * level->size.height))
            continue;
        lf_pyramid_need(self->pyramid, 1, (lf_rect){.y = (int)at.y}, false);
        const int offset = (int)at.y / 2 * level->stride + (int)at.x / 2;
        for (int plane = LF_BLUE; plane <= LF_RED; plane++)
            lf_color_tally_add(&tally, level->planes[plane][offset], image->planes[plane][pixel]);
    }
    return lf_colors_match(&tally);
}

// Fits with the motion blur that scores best. Fails if none beats the sharp template.
static lf_scored_pose fit_blurred(const lf_fitter *self, lf_warp pose, double min_visible)
{
    const lf_pose_template *templ = self->templ;
    const double scale = lf_similarity_of_pose(templ, &pose).scale;
    int index = lf_finest_level(templ, scale);
    while (index + 1 < templ->level_count &&
           ldexp(templ->core_pixels * scale * scale, -2 * index) > MOST_BLURRED_PIXELS)
        index++;
    lf_fit_level level = {.index = index, .min_visible = min_visible, .is_final = true},
                 chosen = level;
    double best = -INFINITY;
    for (int blur = 0; blur < LF_BLURS && load_samples(self, &level, &pose, blur); blur++) {
        const double score = lf_intensity_score(&level, &pose);
        chosen = blur && score > best ? level : chosen;
        best = fmax(best, score);
    }
    return chosen.samples ? lf_gauss_newton_fit(&chosen, pose) : (lf_scored_pose){pose, -INFINITY};
}

// Blur may already have led the sharp fit astray, so this also starts from where that one did.
static lf_scored_pose allow_for_blur(const lf_fitter *self, lf_scored_pose sharp, lf_warp start,
                                     double min_visible)
{
    lf_scored_pose best = fit_blurred(self, sharp.pose, min_visible);
    for (int i = 0; i < 2 && best.score > -INFINITY && best.score < sharp_score; i++) {
        const lf_scored_pose other = fit_blurred(self, i ? best.pose : start, min_visible);
        best = other.score > best.score ? other : best;
    }
    return best.score > sharp.score - blur_loss
               ? (lf_scored_pose){best.pose, fmax(best.score, sharp.score)}
               : sharp;
}

static lf_scored_pose coarse_to_fine(const lf_fitter *self, lf_warp start, double min_visible,
                                     double min_score)
{
    const lf_pose_template *templ = self->templ;
    const lf_search_options *options = &templ->options;
    const lf_scored_pose failed = {start, -INFINITY};
    if (!lf_pose_is_plausible(templ, &start))
        return failed;
    const double scale = lf_similarity_of_pose(templ, &start).scale,
                 margin =
                     options->perspective ? perspective_margin : coarse_margins[options->method];
    // Perspective starts a level finer, to have enough cells to outvote an occluded one.
    const int finest = lf_finest_level(templ, scale),
              coarsest = FFMAX(lf_coarsest_level(templ, scale) - options->perspective, finest);
    lf_scored_pose best = failed, fit = failed;
    for (int index = coarsest; index >= finest; index--) {
        // Coarse cells are larger, so more of them touch the border and are left out.
        lf_fit_level level = {.index = index,
                              .min_visible = index == finest ? min_visible : min_visible / 2,
                              .is_final = index == finest};
        if (!load_samples(self, &level, &fit.pose, 0))
            return failed;
        fit = (options->method == LF_SHAPE ? coordinate_ascent : lf_gauss_newton_fit)(&level,
                                                                                      fit.pose);
        if (fit.score == -INFINITY)
            return failed;
        if (fit.score < best.score - blur_loss)
            break;
        if (!level.is_final && fmax(fit.score, best.score) < min_score - margin)
            return failed;
        if (level.is_final ||
            (options->perspective && level.samples->pixel_count >= FEWEST_TRUSTED_PIXELS))
            best = (lf_scored_pose){fit.pose, fmax(fit.score, best.score)};
    }
    if (options->perspective && best.score >= fmax(min_score, lf_keep_score(options)) - blur_loss &&
        best.score < sharp_score)
        best = allow_for_blur(self, best, start, min_visible);
    // Float sums are good for five digits. Rounding to those lets an exact copy score 1.
    best.score = fmin(round(best.score * 1e5) / 1e5, 1);
    return !options->match_color || colors_match(self, &best.pose) ? best : failed;
}

lf_scored_pose lf_fit_pose(const lf_fitter *fitter, lf_warp start, double min_score)
{
    const double min_visible = visible_to_find[fitter->templ->options.perspective];
    return coarse_to_fine(fitter, start, min_visible, min_score);
}

static lf_warp shifted(lf_warp pose, int right, int down, double step)
{
    return lf_warp_compose(pose, lf_warp_scaling(1, (lf_point){right * step, down * step}));
}

// Scores a grid of shifts in the coarsest level, and sorts its highest local maxima into `starts`.
static void search_grid(const lf_fitter *self, const lf_warp *last, double radius,
                        lf_scored_pose starts[NEARBY_STARTS])
{
    const lf_pose_template *templ = self->templ;
    const int index = lf_coarsest_level(templ, lf_similarity_of_pose(templ, last).scale);
    lf_fit_level level = {.index = index,
                          .min_visible = visible_to_track[templ->options.perspective]};
    if (!load_samples(self, &level, last, 0))
        return;
    const double step = fmax(1 << index, fmin(radius / MOST_GRID_RADIUS, 1.5 * (1 << index)));
    const int reach = FFMIN((int)ceil(radius / step), MOST_GRID_RADIUS), side = 2 * reach + 1;
    double scores[2 * MOST_GRID_RADIUS + 1][2 * MOST_GRID_RADIUS + 1];
    for (int i = 0; i < side * side; i++) {
        const lf_warp pose = shifted(*last, i % side - reach, i / side - reach, step);
        scores[i / side][i % side] =
            templ->options.method == LF_SHAPE
                ? shape_score(&level, &pose, lf_similarity_of_pose(templ, &pose).angle)
                : lf_intensity_score(&level, &pose);
    }
    for (int i = 0; i < side * side; i++) {
        const int x = i % side, y = i / side;
        bool is_peak = true;
        for (int other = 0; other < 9; other++)
            is_peak &= scores[av_clip(y + other / 3 - 1, 0, side - 1)]
                             [av_clip(x + other % 3 - 1, 0, side - 1)] <= scores[y][x];
        if (!is_peak)
            continue;
        lf_scored_pose peak = {shifted(*last, x - reach, y - reach, step), scores[y][x]};
        for (int rank = 0; rank < NEARBY_STARTS; rank++)
            if (peak.score > starts[rank].score)
                FFSWAP(lf_scored_pose, peak, starts[rank]);
    }
}

lf_scored_pose lf_fit_nearby(const lf_fitter *fitter, lf_warp last, double radius, double min_score)
{
    const double min_visible = visible_to_track[fitter->templ->options.perspective];
    lf_scored_pose starts[NEARBY_STARTS],
        best = coarse_to_fine(fitter, last, min_visible, min_score);
    for (int i = 0; i < NEARBY_STARTS; i++)
        starts[i] = (lf_scored_pose){last, -INFINITY};
    if (lf_pose_is_plausible(fitter->templ, &last))
        search_grid(fitter, &last, radius, starts);
    for (int i = 0; i < NEARBY_STARTS && starts[i].score > -INFINITY; i++) {
        const lf_scored_pose fit = coarse_to_fine(fitter, starts[i].pose, min_visible, min_score);
        best = fit.score > best.score ? fit : best;
    }
    return best;
}
