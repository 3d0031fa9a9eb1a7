#include "track/cuts.h"

// Thumbnails are compared in blocks, each of which may have moved by up to REACH cells.
enum { SIDE = LF_THUMBNAIL_SIDE, BLOCK = 4, BLOCKS = SIDE / BLOCK, REACH = 3 };

typedef struct {
    double change;      // the mean difference in gray levels that motion does not explain
    double share;       // of the blocks, those that have changed
    double correlation; // without its sign, since a switch of theme inverts a screen
} difference;

static int block_distance(const lf_thumbnail *a, const lf_thumbnail *b, int left, int top,
                          int other_left, int other_top)
{
    int sum = 0;
    for (int y = 0; y < BLOCK; y++)
        for (int x = 0; x < BLOCK; x++)
            sum += abs(a->levels[(top + y) * SIDE + left + x] -
                       b->levels[(other_top + y) * SIDE + other_left + x]);
    return sum;
}

static difference compare(const lf_thumbnail *a, const lf_thumbnail *b)
{
    const double changed_level = 6;
    difference result = {.correlation = fabs(lf_thumbnail_correlation(a, b, 0, 0))};
    for (int block = 0; block < BLOCKS * BLOCKS; block++) {
        const int left = block % BLOCKS * BLOCK, top = block / BLOCKS * BLOCK;
        int least = block_distance(a, b, left, top, left, top);
        // Most blocks have not changed, and need no search.
        for (int y = FFMAX(top - REACH, 0);
             least > BLOCK * BLOCK && y <= FFMIN(top + REACH, SIDE - BLOCK); y++)
            for (int x = FFMAX(left - REACH, 0); x <= FFMIN(left + REACH, SIDE - BLOCK); x++) {
                const int distance = block_distance(a, b, left, top, x, y);
                least = FFMIN(least, distance);
            }
        const double level = (double)least / (BLOCK * BLOCK);
        result.change += level / (BLOCKS * BLOCKS);
        result.share += (double)(level > changed_level) / (BLOCKS * BLOCKS);
    }
    return result;
}

// A hand-held camera changes by up to 8 levels, and correlates above 0.9. A cut to another place
// changes by more than 15. One within the same room lies between, and shows by being sudden.
static lf_transition judge(const lf_cut_finder *self, difference seen)
{
    const double suddenness = self->frames < 2 ? 0 : seen.change / (self->usual_change + 0.3);
    if (seen.share >= 0.5 && seen.change >= 8 && seen.correlation < 0.9)
        return suddenness >= 3 || (seen.change >= 15 && seen.correlation < 0.55) ? LF_CUT
                                                                                 : LF_POSSIBLE_CUT;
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

static bool find_dissolve(lf_cut_finder *self, const lf_timed_frame *frame, bool *found,
                          lf_error *error)
{
    if (self->point_frames > 0 && fabs(frame->time - self->point_time) < 1.0 / 40)
        return true;
    const int64_t now = self->point_frames++;
    lf_thumbnail *points = self->points, *newest = &points[now % LF_DISSOLVE_FRAMES];
    self->point_time = frame->time;
    if (!lf_thumbnail_take(newest, frame->pixels, lf_frame_bounds(frame->pixels), 1, error))
        return false;
    for (int gap = LF_DISSOLVE_FRAMES / 2; gap > 0; gap /= 2)
        *found |= now >= 2 * gap && is_blend(&points[(now - 2 * gap) % LF_DISSOLVE_FRAMES],
                                             &points[(now - gap) % LF_DISSOLVE_FRAMES], newest);
    return true;
}

bool lf_cut_finder_next(lf_cut_finder *finder, const lf_timed_frame *frame,
                        lf_transition *transition, lf_error *error)
{
    lf_thumbnail now;
    bool dissolves = false;
    if (!lf_thumbnail_take(&now, frame->pixels, lf_frame_bounds(frame->pixels),
                           LF_MOST_CELL_SAMPLES, error) ||
        !find_dissolve(finder, frame, &dissolves, error))
        return false;
    const difference seen = finder->frames > 0 ? compare(&now, &finder->last) : (difference){0};
    *transition = judge(finder, seen);
    if (dissolves && *transition == LF_SAME_SCENE)
        *transition = LF_POSSIBLE_CUT;
    // It fades slowly, or each real frame after repeated ones would seem sudden.
    if (*transition != LF_CUT)
        finder->usual_change =
            fmax(seen.change, finder->frames > 0 ? 0.8 * finder->usual_change : 0);
    finder->last = now;
    finder->frames++;
    return true;
}
