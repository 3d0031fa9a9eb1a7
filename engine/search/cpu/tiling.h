// The sizes of the FFT tiles that the search cuts from a picture, and what they cost.
#pragma once

#include "search/families.h"

typedef struct {
    lf_size tile;
    lf_size step; // the positions that a tile owns: what the largest pattern leaves, less a border
    double pair_cost; // of one pattern, forward and back
} lf_tiling;

// The one that should be fastest for all of an area.
lf_tiling lf_tiling_for_all(const lf_family *family, lf_size area, int lanes, int threads);

// The cheapest whose tiles own at least that many positions.
lf_tiling lf_tiling_for_patch(const lf_family *family, lf_size patch, int lanes);

// How the threads share the work.
typedef struct {
    bool together; // all work on one pair of tiles, instead of each on its own
    int groups;    // or else, into which a pair's patterns are split
    double cost;   // until all are done
} lf_schedule;

lf_schedule lf_tiling_schedule(const lf_tiling *tiling, int tiles, double patterns, int threads);
