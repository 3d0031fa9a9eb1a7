#include "search/cpu/tiling.h"

#include "search/fft.h"

// The model's unit is one radix-4 stage, forward and back, on one vector.
static const double fixed_stages = 5;          // loading, transposing, multiplying and sieving
static const double stages_per_doubling = 0.9; // of a tile beyond the size below
static const double cached_points = 32768;
static const double forward_share = 0.4;  // which the patterns of a pair have in common
static const double sharing_factor = 1.2; // for tiles that pass from core to core
static const double barriers_cost = 4000; // of one pair that the threads share

// Very small tiles spend their time in loop overheads that the model does not know.
enum { SHORTEST_TILE = 64 };

static double share_of(double patterns)
{
    return forward_share + (1 - forward_share) * patterns;
}

lf_schedule lf_tiling_schedule(const lf_tiling *tiling, int tiles, double patterns, int threads)
{
    const int pairs = lf_divide_up(tiles, 2);
    lf_schedule best = {true, 1,
                        pairs * share_of(patterns) *
                            (tiling->pair_cost * sharing_factor / threads + barriers_cost)};
    for (int groups = 1; groups <= FFMIN((int)ceil(patterns), threads); groups++) {
        const double cost = lf_divide_up(pairs * groups, threads) * tiling->pair_cost *
                            share_of(groups > 1 ? ceil(patterns / groups) : patterns);
        if (cost < best.cost)
            best = (lf_schedule){false, groups, cost};
    }
    return best;
}

static lf_tiling tiling_of(const lf_family *family, lf_size tile, int lanes)
{
    const double points = (double)tile.width * tile.height;
    const double stages = lf_fft_cost(tile.width) + lf_fft_cost(tile.height) + fixed_stages +
                          stages_per_doubling * fmax(log2(points / cached_points), 0);
    return (lf_tiling){tile, lf_tile_step(tile, family->largest), points / lanes * stages};
}

// The first from which a tile owns `positions`.
static int first_length(int pattern, int positions, int lanes)
{
    return lf_fft_length_from(FFMAX(pattern + 1 + positions, SHORTEST_TILE), lanes);
}

lf_tiling lf_tiling_for_all(const lf_family *family, lf_size area, int lanes, int threads)
{
    const lf_size positions = lf_family_positions(family, area);
    lf_tiling best = {0};
    double best_cost = INFINITY;
    for (int width = first_length(family->largest.width, 1, lanes), columns = 0; columns != 1;
         width = lf_fft_length_from(width + 1, lanes)) {
        for (int height = first_length(family->largest.height, 1, lanes), rows = 0; rows != 1;
             height = lf_fft_length_from(height + 1, lanes)) {
            const lf_tiling tiling = tiling_of(family, (lf_size){width, height}, lanes);
            columns = lf_divide_up(positions.width, tiling.step.width);
            rows = lf_divide_up(positions.height, tiling.step.height);
            const double cost =
                lf_tiling_schedule(&tiling, columns * rows, family->count, threads).cost;
            if (cost < best_cost) {
                best = tiling;
                best_cost = cost;
            }
        }
    }
    return best;
}

lf_tiling lf_tiling_for_patch(const lf_family *family, lf_size patch, int lanes)
{
    return tiling_of(family,
                     (lf_size){first_length(family->largest.width, patch.width, lanes),
                               first_length(family->largest.height, patch.height, lanes)},
                     lanes);
}
