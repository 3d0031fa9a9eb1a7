#include "backend/cpu/tiling.h"

#include "backend/cpu/fft.h"
#include "core/memory.h"

// The model's unit is one radix-4 stage, forward and back, on one vector.
static const double fixed_stages = 5;          // loading, transposing, multiplying and sieving
static const double stages_per_doubling = 0.9; // of a tile beyond the size below
static const double cached_points = 32768;
static const double sharing_factor = 1.2; // for tiles that pass from core to core
static const double barriers_cost = 4000; // of one pair that the threads share

static int tiles_needed(int region, int smallest, int step)
{
    return FFMAX(1, lf_divide_up(region - smallest - 1, step));
}

static double estimate(lf_tiling *tiling, int lanes, int threads)
{
    const double points = (double)tiling->tile.width * tiling->tile.height;
    const double stages = lf_fft_cost(tiling->tile.width) + lf_fft_cost(tiling->tile.height) +
                          fixed_stages +
                          stages_per_doubling * fmax(log2(points / cached_points), 0);
    const double pair = points / lanes * stages;
    const int pairs = lf_tiling_pairs(tiling);
    const double apart = lf_divide_up(pairs, threads) * pair;
    const double together = pairs * (pair * sharing_factor / threads + barriers_cost);
    tiling->together = together < apart;
    return fmin(apart, together);
}

static int next_length(int length, int lanes)
{
    length = lf_round_up(length + 1, lanes);
    while (lf_fft_cost(length) == 0)
        length += lanes;
    return length;
}

lf_tiling lf_tiling_choose(lf_size region, lf_size smallest, lf_size largest, int lanes,
                           int threads)
{
    // Very small tiles spend their time in loop overheads that the model does not know.
    const int shortest = 63;
    const int first_width = next_length(FFMAX(largest.width + 1, shortest), lanes);
    const int first_height = next_length(FFMAX(largest.height + 1, shortest), lanes);
    lf_tiling best = {0};
    double best_cost = INFINITY;
    for (int width = first_width, columns = 0; columns != 1; width = next_length(width, lanes)) {
        for (int height = first_height, rows = 0; rows != 1; height = next_length(height, lanes)) {
            const lf_size step = {width - largest.width - 1, height - largest.height - 1};
            columns = tiles_needed(region.width, smallest.width, step.width);
            rows = tiles_needed(region.height, smallest.height, step.height);
            lf_tiling tiling = {{width, height}, step, columns, rows, false};
            const double cost = estimate(&tiling, lanes, threads);
            if (cost < best_cost) {
                best = tiling;
                best_cost = cost;
            }
        }
    }
    return best;
}

lf_rect lf_tiling_area(const lf_tiling *tiling, int tile, lf_size region)
{
    if (tile >= tiling->columns * tiling->rows)
        return (lf_rect){0};
    const lf_rect whole = {tile % tiling->columns * tiling->step.width,
                           tile / tiling->columns * tiling->step.height, tiling->tile.width,
                           tiling->tile.height};
    return lf_rect_intersect(whole, (lf_rect){0, 0, region.width, region.height});
}

void lf_tiling_positions(const lf_tiling *tiling, int tile, lf_size region, lf_size pattern,
                         lf_rect *scored, lf_rect *owned)
{
    const lf_rect area = lf_tiling_area(tiling, tile, region);
    const int column = tile % tiling->columns, row = tile / tiling->columns;
    const lf_size step = tiling->step;
    *scored = (lf_rect){0, 0, av_clip(area.w - pattern.width + 1, 0, step.width + 2),
                        av_clip(area.h - pattern.height + 1, 0, step.height + 2)};
    const int left = column > 0, right = step.width + 1 + (column == tiling->columns - 1);
    const int top = row > 0, bottom = step.height + 1 + (row == tiling->rows - 1);
    *owned = lf_rect_intersect(*scored, (lf_rect){left, top, right - left, bottom - top});
}
