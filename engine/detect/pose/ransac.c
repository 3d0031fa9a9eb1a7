#include "detect/pose/ransac.h"

#include "core/statistics.h"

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

// The correspondences of one pyramid level, in square cells that are stored row by row.
typedef struct {
    double pixel, cell;
    int columns, rows;
    int *starts; // in the sorted list: of each cell, and then the end of the last
} grid;

// Each level has its own range of the list.
typedef struct {
    lf_correspondence *items;
    LF_LIST(grid) levels;
} sorted_matches;

// In columns and rows: the cells that a square around the point touches.
static lf_rect cells_around(const grid *self, lf_point centre, double reach)
{
    const int left = (int)av_clipd((centre.x - reach) / self->cell, 0, self->columns - 1),
              right = (int)av_clipd((centre.x + reach) / self->cell, 0, self->columns - 1),
              top = (int)av_clipd((centre.y - reach) / self->cell, 0, self->rows - 1),
              bottom = (int)av_clipd((centre.y + reach) / self->cell, 0, self->rows - 1);
    return (lf_rect){left, top, right - left + 1, bottom - top + 1};
}

// Goes through the indices of the correspondences in those cells.
#define FOR_CELLS(index, level, cells)                                                  \
    for (int row = (cells).y; row < (cells).y + (cells).h; row++)                       \
        for (int index = (level)->starts[row * (level)->columns + (cells).x],           \
                 end = (level)->starts[row * (level)->columns + (cells).x + (cells).w]; \
             (index) < end; (index)++)

static int cell_of(const grid *self, const lf_correspondence *match)
{
    const lf_rect cells = cells_around(self, match->to, 0);
    return cells.y * self->columns + cells.x;
}

// A counting sort of the range from `first` to `end`.
static bool add_level(sorted_matches *self, const lf_correspondence *all, int first, int end,
                      lf_size area, lf_error *error)
{
    grid own = {all[first].pixel, .cell = NEIGHBOURHOOD * all[first].pixel / 2};
    own.columns = (int)(area.width / own.cell) + 1;
    own.rows = (int)(area.height / own.cell) + 1;
    const int cells = own.columns * own.rows;
    if (!lf_list_reserve(&self->levels, 1, error) ||
        !(own.starts = lf_alloc((size_t)cells + 1, sizeof *own.starts, error)))
        return false;
    self->levels.items[self->levels.count++] = own;
    for (int i = first; i < end; i++)
        own.starts[cell_of(&own, &all[i])]++;
    for (int cell = 0; cell <= cells; cell++)
        own.starts[cell] += cell ? own.starts[cell - 1] : first;
    for (int i = end - 1; i >= first; i--)
        self->items[--own.starts[cell_of(&own, &all[i])]] = all[i];
    return true;
}

static bool sort_matches(sorted_matches *self, const lf_correspondences *all, lf_size area,
                         lf_error *error)
{
    bool ok = (self->items = lf_alloc((size_t)all->count, sizeof *self->items, error)) != NULL;
    for (int first = 0, end = 0; ok && first < all->count; first = end) {
        while (end < all->count && all->items[end].pixel == all->items[first].pixel)
            end++;
        ok = add_level(self, all->items, first, end, area, error);
    }
    return ok;
}

static void free_sorted(sorted_matches *self)
{
    for (int i = 0; i < self->levels.count; i++)
        free(self->levels.items[i].starts);
    free(self->levels.items);
    free(self->items);
}

// Counts the neighbours that the match's affine frame predicts. Its similarity breaks ties.
static double support_of(const lf_correspondence *all, const grid *level,
                         const lf_correspondence *match)
{
    const double reach = NEIGHBOURHOOD * match->pixel, slack = POSITION_ERROR * match->pixel;
    const lf_rect cells = cells_around(level, match->to, reach);
    int support = 0;
    FOR_CELLS (i, level, cells) {
        const lf_correspondence *other = &all[i];
        // Few are predicted even as roughly as this, and it takes neither a root nor a division.
        const double *j = match->jacobian, right = other->from.x - match->from.x,
                     down = other->from.y - match->from.y,
                     off_x = match->to.x + j[0] * right + j[1] * down - other->to.x,
                     off_y = match->to.y + j[2] * right + j[3] * down - other->to.y,
                     roughly = slack + jacobian_error * reach;
        if (off_x * off_x + off_y * off_y >= roughly * roughly ||
            !jacobians_agree(j, other->jacobian, 2 * jacobian_error))
            continue;
        const double distance = lf_distance(match->to, other->to);
        support += distance > 2 * slack && distance < reach &&
                   sqrt(off_x * off_x + off_y * off_y) < slack + jacobian_error * distance;
    }
    return support + match->similarity;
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

static void rank_samples(const sorted_matches *all, int count, sample *samples)
{
    for (const grid *level = all->levels.items; level < all->levels.items + all->levels.count;
         level++)
        for (int i = level->starts[0]; i < level->starts[(ptrdiff_t)level->columns * level->rows];
             i++)
            samples[i] = (sample){i, support_of(all->items, level, &all->items[i])};
    qsort(samples, (size_t)count, sizeof *samples, best_supported_first);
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

// Lists their indices, and returns how many there are.
static int list_inliers(const consensus *self, const sorted_matches *all, int *inliers)
{
    const double reach = NEIGHBOURHOOD * self->seed->pixel + 2 * self->radius;
    int count = 0;
    for (const grid *level = all->levels.items; level < all->levels.items + all->levels.count;
         level++) {
        const lf_rect cells = cells_around(level, self->centroid, reach);
        FOR_CELLS (i, level, cells)
            if (is_inlier(self, &all->items[i]))
                inliers[count++] = i;
    }
    return count;
}

// Fits the homography to the inliers by the direct linear transform, in coordinates that are
// normalised about the seed. Returns whether there were more inliers than before.
static bool refit(consensus *self, const sorted_matches *all, int *indices)
{
    const lf_correspondence *seed = self->seed;
    const double *jacobian = seed->jacobian, unit = NEIGHBOURHOOD * seed->pixel,
                 scale = sqrt(fabs(jacobian[0] * jacobian[3] - jacobian[1] * jacobian[2]));
    lf_equations equations = {.count = LF_MOST_UNKNOWNS};
    lf_point sum = {0, 0};
    double squares = 0;
    const int inliers = list_inliers(self, all, indices);
    for (int i = 0; i < inliers; i++) {
        const lf_correspondence *match = &all->items[indices[i]];
        const double x = (match->from.x - seed->from.x) * scale / unit,
                     y = (match->from.y - seed->from.y) * scale / unit,
                     u = (match->to.x - seed->to.x) / unit, v = (match->to.y - seed->to.y) / unit,
                     weight = unit * unit / (match->pixel * match->pixel);
        lf_equations_add(&equations, (double[]){x, y, 1, 0, 0, 0, -x * u, -y * u}, u, weight);
        lf_equations_add(&equations, (double[]){0, 0, 0, x, y, 1, -x * v, -y * v}, v, weight);
        sum = (lf_point){sum.x + u, sum.y + v};
        squares += u * u + v * v;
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
    int *inliers = lf_alloc((size_t)all->count, sizeof *inliers, error);
    sorted_matches sorted = {0};
    bool ok = is_explained && samples && inliers && sort_matches(&sorted, all, area, error);
    if (ok)
        rank_samples(&sorted, all->count, samples);
    for (int i = 0; ok && most_weak > 0 && i < all->count; i++) {
        if (is_explained[samples[i].index])
            continue;
        const lf_correspondence *seed = &sorted.items[samples[i].index];
        consensus best = {seed, affine_pose(seed), seed->to, .inliers = 1};
        for (int refits = 0; refits < MOST_REFITS && refit(&best, &sorted, inliers);)
            refits++;
        for (int left = best.inliers > 3 ? list_inliers(&best, &sorted, inliers) : 0; left > 0;)
            is_explained[inliers[--left]] = true;
        const lf_hypothesis found = {label, best.pose, best.inliers + seed->similarity,
                                     POSITION_ERROR * seed->pixel};
        ok = lf_list_push(hypotheses, found, error);
        most_weak -= samples[i].support < STRONG_SUPPORT;
    }
    free_sorted(&sorted);
    free(inliers);
    free(samples);
    free(is_explained);
    return ok;
}
