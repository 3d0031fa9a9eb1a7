#include "track/resemblance.h"

enum { SIDE = LF_THUMBNAIL_SIDE, REACH = SIDE / 2, WINDOW = SIDE + 2 * REACH, SAMPLES = 3 };

// The correlation that a place needs, after a toll that rises to `far_toll` at the end of the
// reach.
static const double least_correlation = 0.6, far_toll = 0.15;

// The share of the head that must be in the picture, and of the pattern that each frame renews.
static const double least_inside = 0.4, renewal = 0.15;

// Of the box's half sides. Beyond it there is only background, to which the box must not stick.
static const float head_radius = 0.85f;

typedef struct {
    float weights[SIDE][SIDE], levels[SIDE][SIDE]; // of the pattern
    float window[WINDOW][WINDOW];
    float inside[WINDOW][WINDOW]; // 1 for a cell of the window that lies in the picture, or else 0
    double total_weight;
} comparison;

static void take_pattern(comparison *self, const lf_thumbnail *pattern)
{
    const float middle = (SIDE - 1) / 2.0f, radius = head_radius * SIDE / 2;
    self->total_weight = 0;
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            const float across = ((float)x - middle) / radius, down = ((float)y - middle) / radius;
            self->total_weight += self->weights[y][x] = FFMAX(1 - across * across - down * down, 0);
            self->levels[y][x] = (float)(pattern->levels[y * SIDE + x] - 128);
        }
    }
}

static bool take_window(comparison *self, const AVFrame *frame, lf_rect area, lf_error *error)
{
    uint8_t levels[WINDOW * WINDOW];
    if (!lf_take_gray_cells(levels, WINDOW, frame, area, SAMPLES, error))
        return false;
    for (int y = 0; y < WINDOW; y++) {
        for (int x = 0; x < WINDOW; x++) {
            self->window[y][x] = (float)(levels[y * WINDOW + x] - 128);
            self->inside[y][x] = (float)lf_rect_contains(
                lf_frame_bounds(frame), area.x + (2 * x + 1) * area.w / (2 * WINDOW),
                area.y + (2 * y + 1) * area.h / (2 * WINDOW));
        }
    }
    return true;
}

// The weighted and normalized cross-correlation with the pattern so many cells from the window's
// middle. It is 0 where that says nothing.
static double correlation_at(const comparison *self, int right, int down)
{
    enum { WEIGHT, OWN, OTHER, OWN_SQUARES, OTHER_SQUARES, PRODUCTS, SUMS };
    if (FFMAX(abs(right), abs(down)) > REACH)
        return 0;
    // Each column has its own sums, which lets the loop be vectorised.
    float columns[SUMS][SIDE] = {{0}};
    for (int y = 0; y < SIDE; y++) {
        const float *window = &self->window[REACH + down + y][REACH + right],
                    *inside = &self->inside[REACH + down + y][REACH + right];
        for (int x = 0; x < SIDE; x++) {
            const float weight = self->weights[y][x] * inside[x], own = self->levels[y][x];
            columns[WEIGHT][x] += weight;
            columns[OWN][x] += weight * own;
            columns[OTHER][x] += weight * window[x];
            columns[OWN_SQUARES][x] += weight * own * own;
            columns[OTHER_SQUARES][x] += weight * window[x] * window[x];
            columns[PRODUCTS][x] += weight * own * window[x];
        }
    }
    double sums[SUMS] = {0};
    for (int i = 0; i < SUMS; i++)
        for (int x = 0; x < SIDE; x++)
            sums[i] += columns[i][x];
    const double weight = sums[WEIGHT];
    if (weight < least_inside * self->total_weight)
        return 0;
    const double own = sums[OWN_SQUARES] - sums[OWN] * sums[OWN] / weight,
                 other = sums[OTHER_SQUARES] - sums[OTHER] * sums[OTHER] / weight;
    // What varies by less than a gray level is flat.
    return fmin(own, other) < weight
               ? 0
               : (sums[PRODUCTS] - sums[OWN] * sums[OTHER] / weight) / sqrt(own * other);
}

typedef struct {
    int right, down;
    double merit;
} place;

static place best_around(const comparison *self, place best, int reach, int step)
{
    const place middle = best;
    for (int down = middle.down - reach; down <= middle.down + reach; down += step) {
        for (int right = middle.right - reach; right <= middle.right + reach; right += step) {
            const double merit = correlation_at(self, right, down) -
                                 far_toll * (right * right + down * down) / (REACH * REACH);
            best = merit > best.merit ? (place){right, down, merit} : best;
        }
    }
    return best;
}

// Where a parabola through the correlations of three neighbouring cells has its top.
static double fraction_along(const comparison *self, place at, int right, int down)
{
    const double before = correlation_at(self, at.right - right, at.down - down),
                 after = correlation_at(self, at.right + right, at.down + down),
                 bend = 2 * correlation_at(self, at.right, at.down) - before - after;
    return bend > 0 ? av_clipd((after - before) / (2 * bend), -0.5, 0.5) : 0;
}

bool lf_find_resemblance(const lf_thumbnail *pattern, const AVFrame *frame, lf_rect *box,
                         bool *is_found, lf_error *error)
{
    comparison own;
    const lf_rect area = {box->x - box->w / 2, box->y - box->h / 2, 2 * box->w, 2 * box->h};
    take_pattern(&own, pattern);
    if (!take_window(&own, frame, area, error))
        return false;
    const place best = best_around(&own, best_around(&own, (place){0, 0, -1}, REACH, 2), 1, 1);
    if ((*is_found = best.merit >= least_correlation)) {
        box->x = area.x + (int)lround((REACH + best.right + fraction_along(&own, best, 1, 0)) *
                                      box->w / SIDE);
        box->y = area.y + (int)lround((REACH + best.down + fraction_along(&own, best, 0, 1)) *
                                      box->h / SIDE);
    }
    return true;
}

void lf_blend_pattern(lf_thumbnail *pattern, const lf_thumbnail *now)
{
    for (int i = 0; i < LF_THUMBNAIL_CELLS; i++)
        pattern->levels[i] =
            (uint8_t)lround(pattern->levels[i] + renewal * (now->levels[i] - pattern->levels[i]));
}
