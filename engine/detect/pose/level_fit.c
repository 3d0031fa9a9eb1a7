#include "detect/pose/level_fit.h"

#include "core/linear.h"

// In perspective, a score rests mostly on this much of a template, so that half may be covered.
static const double scored_share = 0.45, whole_weight = 0.15;
// Holds back what the cells that count say little about.
static const double damping = 0.004;
enum { FEWEST_TAPERED_PIXELS = 600 };
// Eight freedoms fit so few pixels to much else: their faults count double.
enum { DOUBTFUL_PIXELS = 700 };

// Sums over some cells. The matrix is left out where only a score is wanted.
typedef struct {
    double own[LF_TERMS][LF_TERMS], seen[LF_TERMS], squares;
} moments;

typedef struct {
    const lf_cell *cell;
    lf_pixel_sums sums;
    double correlation;
} cell_view;

// The cells that lie within the picture; in perspective, the best first.
typedef struct {
    cell_view cells[LF_MOST_CELLS];
    int count;
    double score, merit; // a fit raises the second
} view;

static void add_cell(moments *sum, const cell_view *part, int first_term)
{
    for (int i = first_term; i < LF_TERMS; i++) {
        for (int j = first_term; j < LF_TERMS; j++)
            sum->own[i][j] += part->cell->products[i][j];
        sum->seen[i] += part->sums.products[i];
    }
    sum->squares += part->sums.squares;
}

static void sum_cells(moments *sum, const cell_view *cells, int count, int first_term)
{
    for (int i = first_term; i < LF_TERMS; i++) {
        for (int j = first_term; j < LF_TERMS; j++)
            sum->own[i][j] = 0;
        sum->seen[i] = 0;
    }
    sum->squares = 0;
    for (int i = 0; i < count; i++)
        add_cell(sum, &cells[i], first_term);
}

// Takes out of the terms from `first` on whatever that later one explains.
static void take_out(moments *sum, int term, int first)
{
    const double *own = sum->own[term];
    if (!(own[term] > 0))
        return;
    for (int i = first; i < term; i++) {
        const double share = own[i] / own[term];
        for (int j = first; j < term; j++)
            sum->own[i][j] -= share * own[j];
        sum->seen[i] -= share * sum->seen[term];
    }
    sum->squares -= sum->seen[term] * sum->seen[term] / own[term];
}

// Once the mean is taken out. What is flat has none.
static double correlation_of(const moments *sum)
{
    const double count = sum->own[LF_TERM_ONE][LF_TERM_ONE],
                 energy = sum->own[LF_TERM_LEVEL][LF_TERM_LEVEL];
    return sum->squares >= count && energy >= count && count > 0
               ? av_clipd(sum->seen[LF_TERM_LEVEL] / sqrt(energy * sum->squares), -1, 1)
               : 0;
}

static double score_cells(const cell_view *cells, int count, lf_method method)
{
    moments sum;
    sum_cells(&sum, cells, count, LF_TERM_LEVEL);
    if (method == LF_SSD) {
        const double squares =
            sum.squares - 2 * sum.seen[LF_TERM_LEVEL] + sum.own[LF_TERM_LEVEL][LF_TERM_LEVEL];
        return 1 - sqrt(fmax(squares, 0) / sum.own[LF_TERM_ONE][LF_TERM_ONE]) / 255;
    }
    take_out(&sum, LF_TERM_ONE, LF_TERM_LEVEL);
    return correlation_of(&sum);
}

static void sort_cells(view *self)
{
    for (int i = 0; i < self->count; i++) {
        cell_view own = self->cells[i];
        own.correlation = score_cells(&own, 1, LF_NCC);
        int place = i;
        for (; place > 0 && self->cells[place - 1].correlation < own.correlation; place--)
            self->cells[place] = self->cells[place - 1];
        self->cells[place] = own;
    }
}

// Of the best cells, up to that weight. Smooth cells match one by one almost anywhere, so they must
// also match together.
static double correlate_best(const view *self, double most_weight)
{
    double taken = 0, sum = 0;
    int count = 0;
    for (; count < self->count && taken < most_weight; count++) {
        taken += self->cells[count].cell->weight;
        sum += self->cells[count].cell->weight * self->cells[count].correlation;
    }
    return fmax((sum / taken + score_cells(self->cells, count, LF_NCC)) / 2, 0);
}

static void score_by_cells(const lf_fit_stage *stage, view *self)
{
    const lf_rendering *rendering = stage->rendering;
    sort_cells(self);
    double seen = 0, explained = 0;
    for (const cell_view *own = self->cells; own < self->cells + self->count; own++) {
        seen += own->cell->weight;
        explained += own->cell->weight * own->correlation * fmax(own->correlation, 0);
    }
    if (seen == 0 || seen < stage->least_share * rendering->cell_weight)
        return;
    // The best of many must do better than all, and so must the few that are in the picture.
    const double best = correlate_best(self, scored_share * rendering->cell_weight),
                 whole = correlate_best(self, INFINITY), share = seen / rendering->cell_weight,
                 either = fmax(best * best, pow(whole, 2 - share));
    const double fault = 1 - either - whole_weight * (whole - either);
    self->score =
        fmax(1 - fault * (1 + DOUBTFUL_PIXELS / (share * rendering->sharp_pixel_count)), -1);
    self->merit = explained / seen + best + whole;
}

static bool is_within(const lf_fit_stage *stage, const lf_warp *pose, const lf_quad *outline)
{
    const lf_rect area = stage->pyramid->area;
    const double slack = 2 << stage->level;
    const lf_quad seen = lf_warp_quad(pose, *outline);
    bool all = true;
    for (const lf_point *corner = seen.corners; corner < seen.corners + 4; corner++)
        all &= corner->x >= -slack && corner->y >= -slack && corner->x <= area.w + slack &&
               corner->y <= area.h + slack;
    return all;
}

static void look(const lf_fit_stage *stage, const lf_warp *pose, bool with_slopes, view *result)
{
    const lf_rendering *rendering = stage->rendering;
    const lf_search_options *options = &stage->model->options;
    result->count = 0;
    result->score = result->merit = -INFINITY;
    if (options->perspective && !lf_model_allows(stage->model, pose))
        return;
    const lf_warped_plane plane = lf_fit_stage_plane(stage, pose, false);
    const bool is_whole = is_within(stage, pose, &stage->model->core);
    double pixels = 0;
    for (int i = 0; i < rendering->cells.count; i++) {
        const lf_cell *cell = &rendering->cells.items[i];
        if (!is_whole && !is_within(stage, pose, &cell->outline))
            continue;
        cell_view *own = &result->cells[result->count++];
        own->cell = cell;
        stage->pyramid->functions->pose->sum_pixels(&plane,
                                                    &rendering->pixels.items[cell->first_chunk],
                                                    cell->chunk_count, with_slopes, &own->sums);
        pixels += cell->products[LF_TERM_ONE][LF_TERM_ONE];
    }
    if (options->perspective)
        score_by_cells(stage, result);
    else if (pixels > 0 && pixels >= stage->least_share * rendering->pixel_count)
        result->score = result->merit = score_cells(result->cells, result->count, options->method);
}

double lf_level_score(const lf_fit_stage *stage, const lf_warp *pose)
{
    view seen;
    look(stage, pose, false, &seen);
    return seen.score;
}

// Adds what cells with one brightness and contrast say about the entries of the small warp.
static void add_equations(lf_equations *all, const cell_view *cells, int count, double weight)
{
    moments sum;
    sum_cells(&sum, cells, count, 0);
    take_out(&sum, LF_TERM_ONE, 0);
    const double correlation = correlation_of(&sum),
                 gain = correlation > 0 ? sqrt(sum.squares / sum.own[LF_TERM_LEVEL][LF_TERM_LEVEL])
                                        : 0;
    take_out(&sum, LF_TERM_LEVEL, 0);
    for (int i = 0; i < LF_SLOPES; i++) {
        for (int j = 0; gain > 0 && j < LF_SLOPES; j++)
            all->matrix[i][j] += weight * sum.own[i][j];
        all->matrix[i][i] += damping * sum.own[i][i];
        all->right[i] += gain > 0 ? weight * sum.seen[i] / gain : 0;
    }
}

// Each way in which the pose may change, as entries of the small warp. Returns how many they are.
static int list_freedoms(const lf_fit_stage *stage, double freedoms[LF_SLOPES][LF_SLOPES])
{
    const lf_model *model = stage->model;
    int count = 0;
    if (model->options.perspective) {
        const bool tapers = stage->rendering->pixel_count >= FEWEST_TAPERED_PIXELS;
        for (; count < (tapers ? 8 : 6); count++)
            freedoms[count][count] = 1;
        return count;
    }
    freedoms[count++][2] = 1;
    freedoms[count++][5] = 1;
    if (model->scales[0] < model->scales[1]) {
        freedoms[count][0] = freedoms[count][4] = 1;
        count++;
    }
    if (model->angles[0] < model->angles[1]) {
        freedoms[count][1] = -1 / model->aspect;
        freedoms[count++][3] = model->aspect;
    }
    return count;
}

static bool find_step(const lf_fit_stage *stage, const view *seen, double step[LF_SLOPES])
{
    lf_equations all = {.count = LF_SLOPES};
    const bool by_cells = stage->model->options.perspective;
    if (!by_cells)
        add_equations(&all, seen->cells, seen->count, 1);
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): a view with a score has cells
    const double good = by_cells ? fmax(seen->cells[seen->count / 4].correlation, 0.1) : 1;
    int matching = 0;
    for (int i = 0; by_cells && i < seen->count; i++) {
        const double share = av_clipd(seen->cells[i].correlation / good, 0, 1);
        add_equations(&all, &seen->cells[i], 1, share * share * share * share);
        matching += share > 0.6;
    }
    // Blur leaves only what is larger than a cell.
    if (matching > 1)
        add_equations(&all, seen->cells, matching, 0.5);
    double freedoms[LF_SLOPES][LF_SLOPES] = {{0}};
    lf_equations own = {.count = list_freedoms(stage, freedoms)};
    for (int row = 0; row < own.count; row++) {
        for (int i = 0; i < LF_SLOPES; i++) {
            const double factor = freedoms[row][i];
            own.right[row] += factor * all.right[i];
            for (int column = 0; factor != 0 && column < own.count; column++)
                for (int j = 0; j < LF_SLOPES; j++)
                    own.matrix[row][column] += factor * all.matrix[i][j] * freedoms[column][j];
        }
    }
    if (!lf_equations_solve(&own))
        return false;
    for (int i = 0; i < LF_SLOPES; i++) {
        step[i] = 0;
        for (int row = 0; row < own.count; row++)
            step[i] += own.right[row] * freedoms[row][i];
    }
    return true;
}

static lf_warp after_step(const lf_model *model, lf_warp pose, const double step[LF_SLOPES],
                          double share)
{
    lf_warp small = lf_warp_scaling(1, 1, (lf_point){0, 0});
    for (int i = 0; i < LF_SLOPES; i++)
        small.m[i] += share * step[i];
    pose = lf_warp_join(lf_warp_invert(small), pose);
    return model->options.perspective
               ? pose
               : lf_model_pose(model, lf_model_confine(model, lf_model_similarity(model, &pose)));
}

lf_scored_pose lf_level_fit(const lf_fit_stage *stage, lf_warp pose)
{
    const lf_model *model = stage->model;
    const double negligible = ldexp(stage->is_precise ? 0.03 : 0.2, stage->level);
    view seen;
    look(stage, &pose, true, &seen);
    lf_scored_pose best = {pose, seen.score};
    double step[LF_SLOPES] = {0}, share = 1, merit = seen.merit;
    for (int i = 0; i < (stage->is_precise ? 12 : 8) && best.score > -INFINITY; i++) {
        if (share == 1 && !find_step(stage, &seen, step))
            break;
        pose = after_step(model, best.pose, step, share);
        if (!(lf_warp_distance(&pose, &best.pose, &model->core) > negligible))
            break;
        look(stage, &pose, true, &seen);
        // Slopes from neighbours are too gentle for fine detail, and the step then too long.
        if (seen.merit > merit) {
            merit = seen.merit;
            best = (lf_scored_pose){pose, seen.score};
            share = 1;
        } else if ((share /= 2) < 0.25) {
            break;
        }
    }
    return best;
}
