#include "track/cuts.h"

// Thumbnails are compared in blocks, each of which may have moved by up to REACH cells.
enum { SIDE = LF_THUMBNAIL_SIDE, BLOCK = 4, BLOCKS = SIDE / BLOCK, REACH = 3 };

typedef struct {
    double change;      // the mean difference in gray levels that motion does not explain
    double share;       // of the blocks, those that have changed
    double correlation; // without its sign, since a switch of theme inverts a screen
} difference;

// The sum of absolute differences. With their rows side by side, it is a single SIMD instruction.
static int whole_cell_distance(const uint8_t *own, const uint8_t *other)
{
    uint8_t a[BLOCK * BLOCK], b[BLOCK * BLOCK];
    for (ptrdiff_t y = 0; y < BLOCK; y++) {
        memcpy(&a[y * BLOCK], &own[y * SIDE], BLOCK);
        memcpy(&b[y * BLOCK], &other[y * SIDE], BLOCK);
    }
    int sum = 0;
#pragma GCC unroll 1
    for (int i = 0; i < BLOCK * BLOCK; i++)
        sum += abs(a[i] - b[i]);
    return sum;
}

// The sum of the differences between a block of `a` and the one of `b` that lies so many half cells
// from it. INT_MAX if that is outside.
static int block_distance(const lf_thumbnail *a, const lf_thumbnail *b, int left, int top,
                          int right, int down)
{
    const int x2 = 2 * left + right, y2 = 2 * top + down;
    if (FFMIN(x2, y2) < 0 || FFMAX(x2, y2) > 2 * (SIDE - BLOCK))
        return INT_MAX;
    const int across = x2 % 2, below = y2 % 2 * SIDE;
    if (!across && !below)
        return whole_cell_distance(&a->levels[top * SIDE + left],
                                   &b->levels[y2 / 2 * SIDE + x2 / 2]);
    int sum = 0;
    for (int y = 0; y < BLOCK; y++) {
        const uint8_t *own = &a->levels[(top + y) * SIDE + left],
                      *other = &b->levels[(y2 / 2 + y) * SIDE + x2 / 2];
        for (int x = 0; x < BLOCK; x++)
            sum += abs(4 * own[x] - other[x] - other[x + across] - other[x + below] -
                       other[x + across + below]);
    }
    return sum / 4;
}

// In gray levels, after a search by whole cells and then by halves.
static double block_change(const lf_thumbnail *a, const lf_thumbnail *b, int left, int top)
{
    int least = block_distance(a, b, left, top, 0, 0), best_right = 0, best_down = 0;
    // Most blocks have not changed, and need no search.
    for (int stride = 2; stride > 0 && least > BLOCK * BLOCK; stride--) {
        const int reach = stride == 2 ? 2 * REACH : 1, right = best_right, down = best_down;
        for (int y = down - reach; y <= down + reach; y += stride) {
            for (int x = right - reach; x <= right + reach; x += stride) {
                const int distance = block_distance(a, b, left, top, x, y);
                if (distance < least) {
                    least = distance;
                    best_right = x;
                    best_down = y;
                }
            }
        }
    }
    return (double)least / (BLOCK * BLOCK);
}

static difference compare(const lf_thumbnail *a, const lf_thumbnail *b)
{
    const double changed_level = 6;
    difference result = {.correlation = fabs(lf_thumbnail_correlation(a, b, 0, 0))};
    for (int block = 0; block < BLOCKS * BLOCKS; block++) {
        const double level = block_change(a, b, block % BLOCKS * BLOCK, block / BLOCKS * BLOCK);
        result.change += level / (BLOCKS * BLOCKS);
        result.share += (double)(level > changed_level) / (BLOCKS * BLOCKS);
    }
    return result;
}

// A hand-held camera changes by up to 8 levels, and correlates above 0.9. A cut to another place
// changes by more than 15. One within the same room lies between, and shows by being sudden.
static lf_transition judge(const lf_cut_finder *self, difference seen)
{
    const bool has_changed = seen.share >= 0.5 && seen.change >= 8 && seen.correlation < 0.9,
               is_elsewhere = has_changed && seen.change >= 15 && seen.correlation < 0.55;
    if (self->frames < 2)
        return is_elsewhere ? LF_CUT : has_changed ? LF_POSSIBLE_CUT : LF_SAME_SCENE;
    const double suddenness = seen.change / (self->usual_change + 0.3);
    // What changes this much in every frame is more likely a fast pan.
    if (has_changed && suddenness >= (is_elsewhere ? 2 : 3))
        return LF_CUT;
    if (is_elsewhere || (has_changed && suddenness >= 1.5))
        return LF_POSSIBLE_CUT;
    const bool is_wide = seen.share >= 0.4 && seen.change >= 4,
               is_unlike = seen.correlation < 0.7 && seen.change >= 2;
    return suddenness >= 3 && (is_wide || is_unlike) ? LF_POSSIBLE_CUT : LF_SAME_SCENE;
}

// In a dissolve, single pixels change at an even pace, which motion does not do to them. A change
// of exposure does, but leaves the picture correlated.
static bool is_blend(const lf_thumbnail *first, const lf_thumbnail *middle,
                     const lf_thumbnail *last)
{
    int even = 0;
    for (int i = 0; i < LF_THUMBNAIL_CELLS; i++) {
        const int change = abs(last->levels[i] - first->levels[i]),
                  bend = abs(2 * middle->levels[i] - first->levels[i] - last->levels[i]);
        even += change >= 4 && 10 * bend <= 3 * change + 10;
    }
    return even >= 0.28 * LF_THUMBNAIL_CELLS && lf_thumbnail_correlation(first, last, 0, 0) < 0.99;
}

static bool find_dissolve(lf_cut_finder *self, const lf_thumbnail *newest, double time)
{
    if (self->point_frames > 0 && fabs(time - self->point_time) < 1.0 / 40)
        return false;
    const int64_t now = self->point_frames++;
    lf_thumbnail *points = self->points;
    points[now % LF_DISSOLVE_FRAMES] = *newest;
    self->point_time = time;
    bool found = false;
    for (int gap = LF_DISSOLVE_FRAMES / 2; gap > 0; gap /= 2)
        found |= now >= 2 * gap && is_blend(&points[(now - 2 * gap) % LF_DISSOLVE_FRAMES],
                                            &points[(now - gap) % LF_DISSOLVE_FRAMES], newest);
    return found;
}

bool lf_cut_sample_take(lf_cut_sample *sample, const AVFrame *frame, lf_error *error)
{
    const lf_rect all = lf_frame_bounds(frame);
    return lf_thumbnail_take(&sample->means, frame, all, LF_MOST_CELL_SAMPLES, error) &&
           lf_thumbnail_take(&sample->points, frame, all, 1, error);
}

lf_transition lf_cut_finder_next(lf_cut_finder *finder, const lf_cut_sample *sample, double time)
{
    const bool dissolves = find_dissolve(finder, &sample->points, time);
    const difference seen =
        finder->frames > 0 ? compare(&sample->means, &finder->last) : (difference){0};
    const lf_transition transition = judge(finder, seen);
    // It fades slowly, or each real frame after repeated ones would seem sudden.
    finder->usual_change = fmax(seen.change, finder->frames > 0 ? 0.8 * finder->usual_change : 0);
    finder->last = sample->means;
    finder->frames++;
    return dissolves && transition == LF_SAME_SCENE ? LF_POSSIBLE_CUT : transition;
}
