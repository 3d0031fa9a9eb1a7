#include "detect/pose/gauss_newton.h"

#include "core/statistics.h"

// In perspective the score rests mostly on the best 45% of a template, so half may be occluded.
static const double scored_share = 0.45, whole_weight = 0.15;
// Levenberg-Marquardt damping, for the parameters that the matching cells hardly determine.
static const double damping = 0.004;
// With fewer pixels, only the six affine parameters are fitted.
enum { FEWEST_PROJECTIVE_PIXELS = 600 };
// A homography overfits a small instance. At this size, a score's distance from 1 is doubled.
enum { OVERFIT_PIXELS = 700 };

// Sums over some cells: of the template's terms with each other, of those with the frame's gray
// level, and of that level's square.
typedef struct {
    double products[LF_TERMS][LF_TERMS], cross[LF_TERMS], squares;
} moments;

typedef struct {
    const lf_cell *cell;
    lf_pixel_sums sums;
    double correlation;
} cell_match;

// How well a pose fits, in the cells within the search area. In perspective, the best come first.
typedef struct {
    cell_match cells[LF_MOST_CELLS];
    int count;
    double score, objective; // a step must raise the objective; the score is what is reported
} evaluation;

// Fills in only the terms from `first` on. A score needs just the last two.
static void sum_cells(moments *sum, const cell_match *cells, int count, int first)
{
    for (int i = first; i < LF_TERMS; i++) {
        for (int j = first; j < LF_TERMS; j++)
            sum->products[i][j] = 0;
        sum->cross[i] = 0;
    }
    sum->squares = 0;
    for (const cell_match *part = cells; part < cells + count; part++) {
        for (int i = first; i < LF_TERMS; i++) {
            for (int j = first; j < LF_TERMS; j++)
                sum->products[i][j] += part->cell->products[i][j];
            sum->cross[i] += part->sums.products[i];
        }
        sum->squares += part->sums.squares;
    }
}

// Eliminates `term` from the terms before it (a Schur complement). Projecting out LF_TERM_ONE
// allows for any offset in brightness, and LF_TERM_LEVEL for any gain.
static void project_out(moments *sum, int term, int first)
{
    const double *own = sum->products[term];
    if (!(own[term] > 0))
        return;
    for (int i = first; i < term; i++) {
        const double share = own[i] / own[term];
        for (int j = first; j < term; j++)
            sum->products[i][j] -= share * own[j];
        sum->cross[i] -= share * sum->cross[term];
    }
    sum->squares -= sum->cross[term] * sum->cross[term] / own[term];
}

// The normalised cross-correlation, once the offset is projected out; 0 if either side is flat.
static double correlation_of(const moments *sum)
{
    const double count = sum->products[LF_TERM_ONE][LF_TERM_ONE],
                 energy = sum->products[LF_TERM_LEVEL][LF_TERM_LEVEL];
    return sum->squares >= count && energy >= count && count > 0
               ? av_clipd(sum->cross[LF_TERM_LEVEL] / sqrt(energy * sum->squares), -1, 1)
               : 0;
}

static double score_cells(const cell_match *cells, int count, lf_method method)
{
    moments sum;
    sum_cells(&sum, cells, count, LF_TERM_LEVEL);
    if (method == LF_SSD) {
        const double squares =
            sum.squares - 2 * sum.cross[LF_TERM_LEVEL] + sum.products[LF_TERM_LEVEL][LF_TERM_LEVEL];
        return 1 - sqrt(fmax(squares, 0) / sum.products[LF_TERM_ONE][LF_TERM_ONE]) / 255;
    }
    project_out(&sum, LF_TERM_ONE, LF_TERM_LEVEL);
    return correlation_of(&sum);
}

static void sort_cells(evaluation *self)
{
    for (int i = 0; i < self->count; i++) {
        cell_match own = self->cells[i];
        own.correlation = score_cells(&own, 1, LF_NCC);
        int place = i;
        for (; place > 0 && self->cells[place - 1].correlation < own.correlation; place--)
            self->cells[place] = self->cells[place - 1];
        self->cells[place] = own;
    }
}

// The correlation of the best cells, up to that weight. A smooth cell matches almost anywhere on
// its own, so this averages the cells' separate correlations with their joint one.
static double correlate_best(const evaluation *self, double most_weight)
{
    double taken = 0, sum = 0;
    int count = 0;
    for (; count < self->count && taken < most_weight; count++) {
        taken += self->cells[count].cell->weight;
        sum += self->cells[count].cell->weight * self->cells[count].correlation;
    }
    return fmax((sum / taken + score_cells(self->cells, count, LF_NCC)) / 2, 0);
}

static void score_by_cells(const lf_fit_level *level, evaluation *self)
{
    const lf_samples *samples = level->samples;
    sort_cells(self);
    double visible = 0, explained = 0;
    for (const cell_match *own = self->cells; own < self->cells + self->count; own++) {
        visible += own->cell->weight;
        explained += own->cell->weight * own->correlation * fmax(own->correlation, 0);
    }
    if (visible == 0 || visible < level->min_visible * samples->cell_weight)
        return;
    // Chosen cells match by chance more easily than all do, so their correlation is squared. The
    // correlation of all visible cells is lowered likewise, the more the fewer they are.
    const double best = correlate_best(self, scored_share * samples->cell_weight),
                 whole = correlate_best(self, INFINITY), share = visible / samples->cell_weight,
                 either = fmax(best * best, pow(whole, 2 - share));
    const double shortfall = 1 - either - whole_weight * (whole - either);
    self->score =
        fmax(1 - shortfall * (1 + OVERFIT_PIXELS / (share * samples->independent_pixels)), -1);
    self->objective = explained / visible + best + whole;
}

static bool is_within(const lf_fit_level *level, const lf_warp *pose, const lf_quad *outline)
{
    const lf_rect area = level->pyramid->area;
    const double slack = 2 << level->index;
    const lf_quad seen = lf_warp_quad(pose, *outline);
    bool all = true;
    for (const lf_point *corner = seen.corners; corner < seen.corners + 4; corner++)
        all &= corner->x >= -slack && corner->y >= -slack && corner->x <= area.w + slack &&
               corner->y <= area.h + slack;
    return all;
}

static void evaluate(const lf_fit_level *level, const lf_warp *pose, bool with_jacobian,
                     evaluation *result)
{
    const lf_samples *samples = level->samples;
    const lf_search_options *options = &level->templ->options;
    result->count = 0;
    result->score = result->objective = -INFINITY;
    if (!lf_pose_is_plausible(level->templ, pose))
        return;
    const lf_warped_plane plane =
        lf_pyramid_warp(level->pyramid, level->index, pose, &level->templ->core, false);
    const bool is_whole = is_within(level, pose, &level->templ->core);
    double pixels = 0;
    for (int i = 0; i < samples->cells.count; i++) {
        const lf_cell *cell = &samples->cells.items[i];
        if (!is_whole && !is_within(level, pose, &cell->outline))
            continue;
        cell_match *own = &result->cells[result->count++];
        own->cell = cell;
        level->pyramid->functions->sum_pixels(&plane, &samples->pixels.items[cell->first_chunk],
                                              cell->chunk_count, with_jacobian, &own->sums);
        pixels += cell->products[LF_TERM_ONE][LF_TERM_ONE];
    }
    if (options->perspective)
        score_by_cells(level, result);
    else if (pixels > 0 && pixels >= level->min_visible * samples->pixel_count)
        result->score = result->objective =
            score_cells(result->cells, result->count, options->method);
}

double lf_intensity_score(const lf_fit_level *level, const lf_warp *pose)
{
    evaluation seen;
    evaluate(level, pose, false, &seen);
    return seen.score;
}

// Adds equations for the small warp's eight entries, from cells that share a gain and an offset.
static void add_normal_equations(lf_equations *all, const cell_match *cells, int count,
                                 double weight)
{
    moments sum;
    sum_cells(&sum, cells, count, 0);
    project_out(&sum, LF_TERM_ONE, 0);
    const double correlation = correlation_of(&sum),
                 gain = correlation > 0
                            ? sqrt(sum.squares / sum.products[LF_TERM_LEVEL][LF_TERM_LEVEL])
                            : 0;
    project_out(&sum, LF_TERM_LEVEL, 0);
    for (int i = 0; i < LF_WARP_ENTRIES; i++) {
        for (int j = 0; gain > 0 && j < LF_WARP_ENTRIES; j++)
            all->matrix[i][j] += weight * sum.products[i][j];
        all->matrix[i][i] += damping * sum.products[i][i];
        all->right[i] += gain > 0 ? weight * sum.cross[i] / gain : 0;
    }
}

// Writes how each free parameter changes the small warp's entries, and returns their number.
static int parameter_basis(const lf_fit_level *level,
                           double basis[LF_WARP_ENTRIES][LF_WARP_ENTRIES])
{
    const lf_pose_template *templ = level->templ;
    int count = 0;
    if (templ->options.perspective) {
        const bool is_projective = level->samples->pixel_count >= FEWEST_PROJECTIVE_PIXELS;
        for (; count < (is_projective ? 8 : 6); count++)
            basis[count][count] = 1;
        return count;
    }
    basis[count++][2] = 1;
    basis[count++][5] = 1;
    if (templ->scales[0] < templ->scales[1]) {
        basis[count][0] = basis[count][4] = 1;
        count++;
    }
    if (templ->angles[0] < templ->angles[1]) {
        basis[count][1] = -1 / templ->aspect;
        basis[count++][3] = templ->aspect;
    }
    return count;
}

static bool solve_step(const lf_fit_level *level, const evaluation *current,
                       double step[LF_WARP_ENTRIES])
{
    lf_equations all = {.count = LF_WARP_ENTRIES};
    const bool by_cells = level->templ->options.perspective;
    if (!by_cells)
        add_normal_equations(&all, current->cells, current->count, 1);
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): a scored pose has cells
    const double good = by_cells ? fmax(current->cells[current->count / 4].correlation, 0.1) : 1;
    // Cells are reweighted at each step, by how they compare with the upper quartile.
    int matching = 0;
    for (int i = 0; by_cells && i < current->count; i++) {
        const double share = av_clipd(current->cells[i].correlation / good, 0, 1);
        add_normal_equations(&all, &current->cells[i], 1, share * share * share * share);
        matching += share > 0.6;
    }
    // The matching cells also count as one, because blur leaves only structure larger than a cell.
    if (matching > 1)
        add_normal_equations(&all, current->cells, matching, 0.5);
    double basis[LF_WARP_ENTRIES][LF_WARP_ENTRIES] = {{0}};
    lf_equations reduced = {.count = parameter_basis(level, basis)};
    for (int row = 0; row < reduced.count; row++) {
        for (int i = 0; i < LF_WARP_ENTRIES; i++) {
            const double factor = basis[row][i];
            reduced.right[row] += factor * all.right[i];
            for (int column = 0; factor != 0 && column < reduced.count; column++)
                for (int j = 0; j < LF_WARP_ENTRIES; j++)
                    reduced.matrix[row][column] += factor * all.matrix[i][j] * basis[column][j];
        }
    }
    if (!lf_equations_solve(&reduced))
        return false;
    for (int i = 0; i < LF_WARP_ENTRIES; i++) {
        step[i] = 0;
        for (int row = 0; row < reduced.count; row++)
            step[i] += reduced.right[row] * basis[row][i];
    }
    return true;
}

static lf_warp apply_step(const lf_pose_template *templ, lf_warp pose,
                          const double step[LF_WARP_ENTRIES], double length)
{
    lf_warp small = lf_warp_scaling(1, (lf_point){0, 0});
    for (int i = 0; i < LF_WARP_ENTRIES; i++)
        small.m[i] += length * step[i];
    return lf_pose_constrain(templ, lf_warp_compose(lf_warp_invert(small), pose));
}

lf_scored_pose lf_gauss_newton_fit(const lf_fit_level *level, lf_warp pose)
{
    const lf_pose_template *templ = level->templ;
    const double tolerance = ldexp(level->is_final ? 0.03 : 0.2, level->index);
    evaluation current;
    evaluate(level, &pose, true, &current);
    lf_scored_pose best = {pose, current.score};
    double step[LF_WARP_ENTRIES] = {0}, length = 1, objective = current.objective;
    for (int i = 0; i < (level->is_final ? 12 : 8) && best.score > -INFINITY; i++) {
        if (length == 1 && !solve_step(level, &current, step))
            break;
        pose = apply_step(templ, best.pose, step, length);
        if (!(lf_warp_distance(&pose, &best.pose, &templ->core) > tolerance))
            break;
        evaluate(level, &pose, true, &current);
        // Central differences underestimate the gradient of fine detail, so a step can overshoot.
        // One that does not help is halved, up to twice.
        if (current.objective > objective) {
            objective = current.objective;
            best = (lf_scored_pose){pose, current.score};
            length = 1;
        } else if ((length /= 2) < 0.25) {
            break;
        }
    }
    return best;
}
