// How the search cuts a region into overlapping FFT tiles.
#pragma once

#include "frame/rect.h"

typedef struct {
    lf_size tile;
    lf_size step; // between tiles: what the largest pattern leaves, less a border of neighbours
    int columns, rows;
    bool together; // all threads work on one pair of tiles, instead of each on its own
} lf_tiling;

// The tiling that should be fastest for patterns between the two sizes.
lf_tiling lf_tiling_choose(lf_size region, lf_size smallest, lf_size largest, int lanes,
                           int threads);

static inline int lf_tiling_pairs(const lf_tiling *tiling)
{
    return (tiling->columns * tiling->rows + 1) / 2;
}

// The part of the region that a tile holds; empty past the last tile.
lf_rect lf_tiling_area(const lf_tiling *tiling, int tile, lf_size region);

// In the tile's own coordinates: the positions that it can score, and among them those whose peaks
// it reports. All neighbours of the latter are among the former.
void lf_tiling_positions(const lf_tiling *tiling, int tile, lf_size region, lf_size pattern,
                         lf_rect *scored, lf_rect *owned);
