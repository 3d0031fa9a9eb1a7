#include "detect/pose/fit.h"

#include "detect/pose/level_fit.h"
#include "detect/pose/shape_fit.h"

// How far under its final score an instance may be at a coarser level.
static const double margins[LF_METHOD_COUNT] = {
    [LF_NCC] = 0.12, [LF_SSD] = 0.03, [LF_SHAPE] = 0.17};

static const double perspective_margin = 0.45;

// How much of a template must lie within the picture to be found, and to be kept; the second of
// each is in perspective.
static const double found_shares[2] = {0.75, 0.3}, kept_shares[2] = {0.45, 0.2};

// Blur spoils the finer levels, so in perspective any with this many pixels may give the score. It
// gives the pose too if a finer one is much worse.
enum { FEWEST_TRUSTED_PIXELS = 1000, MOST_BLURRED_PIXELS = 8000 };
static const double blur_loss = 0.15, sharp_score = 0.95;

enum { MOST_REACH = 12, NEARBY_GUESSES = 3, COLOR_SAMPLES = 32 };

static bool enter_stage(const lf_fitter *self, const lf_warp *pose, int level, int blur,
                        lf_fit_stage *stage)
{
    stage->model = self->model;
    stage->pyramid = self->pyramid;
    stage->level = level;
    stage->rendering =
        lf_model_rendering(self->model, lf_model_similarity(self->model, pose).scale, level, blur);
    if (!stage->rendering)
        *self->out_of_memory = true;
    return stage->rendering != NULL;
}

static bool colors_match(const lf_fitter *self, const lf_warp *pose)
{
    const lf_template *image = self->model->image;
    const lf_pyramid_level *level = &self->pyramid->levels[1];
    lf_color_tally tally = {0};
    for (int i = 0; self->pyramid->level_count > 1 && i < COLOR_SAMPLES * COLOR_SAMPLES; i++) {
        const int x = (2 * (i % COLOR_SAMPLES) + 1) * image->width / (2 * COLOR_SAMPLES),
                  y = (2 * (i / COLOR_SAMPLES) + 1) * image->height / (2 * COLOR_SAMPLES),
                  own = y * image->width + x;
        const lf_point seen = lf_warp_apply(
            pose, (lf_point){x + 0.5 - image->width / 2.0, y + 0.5 - image->height / 2.0});
        if (image->planes[LF_ALPHA][own] < 128 ||
            !(seen.x >= 0 && seen.y >= 0 && seen.x < 2 * level->size.width &&
              seen.y < 2 * level->size.height))
            continue;
        lf_pyramid_need_pixels(self->pyramid, 1, (lf_rect){.y = (int)seen.y});
        for (int plane = LF_BLUE; plane <= LF_RED; plane++)
            lf_color_tally_add(
                &tally, level->planes[plane][(int)seen.y / 2 * level->stride + (int)seen.x / 2],
                image->planes[plane][own]);
    }
    return lf_colors_match(&tally);
}

// With the blur that explains the picture best. Minus infinity if that is none.
static lf_scored_pose fit_blurred(const lf_fitter *self, lf_warp pose, double least_share)
{
    const lf_model *model = self->model;
    const double scale = lf_model_similarity(model, &pose).scale;
    int level = lf_model_finest_level(model, scale);
    while (level + 1 < model->level_count &&
           ldexp(model->core_pixels * scale * scale, -2 * level) > MOST_BLURRED_PIXELS)
        level++;
    lf_fit_stage stage = {.least_share = least_share, .is_precise = true}, chosen = stage;
    double best = -INFINITY;
    for (int blur = 0; blur < LF_BLURS && enter_stage(self, &pose, level, blur, &stage); blur++) {
        const double score = lf_level_score(&stage, &pose);
        chosen = blur && score > best ? stage : chosen;
        best = fmax(best, score);
    }
    return chosen.rendering ? lf_level_fit(&chosen, pose) : (lf_scored_pose){pose, -INFINITY};
}

// The blur may already have led the sharp fit astray, so this starts from the rough pose too.
static lf_scored_pose allow_for_blur(const lf_fitter *self, lf_scored_pose sharp, lf_warp rough,
                                     double least_share)
{
    lf_scored_pose best = fit_blurred(self, sharp.pose, least_share);
    for (int i = 0; i < 2 && best.score > -INFINITY && best.score < sharp_score; i++) {
        const lf_scored_pose other = fit_blurred(self, i ? best.pose : rough, least_share);
        best = other.score > best.score ? other : best;
    }
    return best.score > sharp.score - blur_loss
               ? (lf_scored_pose){best.pose, fmax(best.score, sharp.score)}
               : sharp;
}

static lf_scored_pose descend(const lf_fitter *self, lf_warp pose, double least_share,
                              double wanted)
{
    const lf_model *model = self->model;
    const lf_search_options *options = &model->options;
    const lf_scored_pose none = {pose, -INFINITY};
    const lf_warp rough = pose;
    if (options->perspective && !lf_model_allows(model, &pose))
        return none;
    const double scale = lf_model_similarity(model, &pose).scale;
    const int finest = lf_model_finest_level(model, scale);
    // Few cells could not outvote a covered one.
    const int coarsest =
        FFMAX(lf_model_coarsest_level(model, scale) - options->perspective, finest);
    lf_scored_pose best = none;
    for (int level = coarsest; level >= finest; level--) {
        // A coarse cell reaches out of the picture sooner.
        lf_fit_stage stage = {.least_share = level == finest ? least_share : least_share / 2,
                              .is_precise = level == finest};
        if (!enter_stage(self, &pose, level, 0, &stage))
            return none;
        const lf_scored_pose own =
            options->method == LF_SHAPE ? lf_shape_fit(&stage, pose) : lf_level_fit(&stage, pose);
        if (own.score == -INFINITY)
            return none;
        if (own.score < best.score - blur_loss)
            break;
        if (level > finest &&
            fmax(own.score, best.score) <
                wanted - (options->perspective ? perspective_margin : margins[options->method]))
            return none;
        if (level == finest ||
            (options->perspective && stage.rendering->pixel_count >= FEWEST_TRUSTED_PIXELS))
            best = (lf_scored_pose){own.pose, fmax(own.score, best.score)};
        pose = own.pose;
    }
    if (options->perspective && best.score >= fmax(wanted, lf_keep_score(options)) - blur_loss &&
        best.score < sharp_score)
        best = allow_for_blur(self, best, rough, least_share);
    // Floats leave no more digits, and an exact copy is to reach 1.
    best.score = fmin(round(best.score * 1e5) / 1e5, 1);
    return !options->match_color || colors_match(self, &best.pose) ? best : none;
}

lf_scored_pose lf_fit_guess(const lf_fitter *fitter, lf_warp guess, double wanted)
{
    return descend(fitter, guess, found_shares[fitter->model->options.perspective], wanted);
}

static lf_warp shifted(lf_warp pose, int right, int down, double step)
{
    return lf_warp_join(pose, lf_warp_scaling(1, 1, (lf_point){right * step, down * step}));
}

// Keeps the best few, in order.
static void rank(lf_scored_pose ranking[NEARBY_GUESSES], lf_scored_pose guess)
{
    for (int i = 0; i < NEARBY_GUESSES; i++)
        if (guess.score > ranking[i].score)
            FFSWAP(lf_scored_pose, guess, ranking[i]);
}

// The best peaks on a grid of shifts, in the coarsest level.
static void look_around(const lf_fitter *self, const lf_warp *last, double radius,
                        lf_scored_pose ranking[NEARBY_GUESSES])
{
    const lf_model *model = self->model;
    const int level = lf_model_coarsest_level(model, lf_model_similarity(model, last).scale);
    lf_fit_stage stage = {.least_share = kept_shares[model->options.perspective]};
    if (!enter_stage(self, last, level, 0, &stage))
        return;
    const double step = fmax(1 << level, fmin(radius / MOST_REACH, 1.5 * (1 << level)));
    const int reach = FFMIN((int)ceil(radius / step), MOST_REACH), side = 2 * reach + 1;
    double scores[2 * MOST_REACH + 1][2 * MOST_REACH + 1];
    for (int i = 0; i < side * side; i++) {
        const lf_warp pose = shifted(*last, i % side - reach, i / side - reach, step);
        scores[i / side][i % side] = model->options.method == LF_SHAPE
                                         ? lf_shape_score(&stage, &pose)
                                         : lf_level_score(&stage, &pose);
    }
    for (int i = 0; i < side * side; i++) {
        const int x = i % side, y = i / side;
        bool is_peak = true;
        for (int other = 0; other < 9; other++)
            is_peak &= scores[av_clip(y + other / 3 - 1, 0, side - 1)]
                             [av_clip(x + other % 3 - 1, 0, side - 1)] <= scores[y][x];
        if (is_peak)
            rank(ranking,
                 (lf_scored_pose){shifted(*last, x - reach, y - reach, step), scores[y][x]});
    }
}

lf_scored_pose lf_fit_nearby(const lf_fitter *fitter, lf_warp last, double radius, double wanted)
{
    const lf_model *model = fitter->model;
    const double least_share = kept_shares[model->options.perspective];
    lf_scored_pose ranking[NEARBY_GUESSES], best = descend(fitter, last, least_share, wanted);
    for (int i = 0; i < NEARBY_GUESSES; i++)
        ranking[i] = (lf_scored_pose){last, -INFINITY};
    if (!model->options.perspective || lf_model_allows(model, &last))
        look_around(fitter, &last, radius, ranking);
    for (int i = 0; i < NEARBY_GUESSES && ranking[i].score > -INFINITY; i++) {
        const lf_scored_pose own = descend(fitter, ranking[i].pose, least_share, wanted);
        best = own.score > best.score ? own : best;
    }
    return best;
}
