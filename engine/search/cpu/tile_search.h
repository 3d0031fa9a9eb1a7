// The search for a family of patterns in some cells of a plane, with the tiles that suit those.
#pragma once

#include "search/cpu/tile_pair.h"

typedef struct {
    lf_size tile;
    lf_size step; // the positions that a tile owns: what the largest pattern leaves, less a border
    double pair_cost; // of one pattern, forward and back
} lf_tiling;

// One is for all positions, one for those that a small change reaches, and one for a few.
enum { LF_TILINGS = 3 };

typedef struct {
    lf_workspace *workspace;
    lf_plane plane;
    lf_method method;
    lf_family family;
    lf_sought sought[LF_MOST_MEMBERS];

    struct {
        lf_tiling tiling;
        lf_tile_fft fft;
        lf_rects patches;
        float *spectra[LF_MOST_MEMBERS]; // made when first needed; a mask's follows the pattern's
    } tilings[LF_TILINGS];

    // The plan for the next run.
    const lf_cells *cells;
    int chosen, wanted[LF_MOST_MEMBERS], wanted_count;
    lf_schedule schedule;
} lf_tile_search;

// The caller sets the fields up to `sought`.
void lf_tile_search_init(lf_tile_search *search);
void lf_tile_search_free(lf_tile_search *search);

// Chooses tiles for each member's cells, which must stay until the run; `schedule` then has their
// cost. `merged` is scratch.
bool lf_tile_search_plan(lf_tile_search *search, const lf_cells *cells, lf_cells *merged,
                         lf_error *error);

// Appends to each member's list what lf_scan finds, in those cells and perhaps in others.
bool lf_tile_search_run(lf_tile_search *search, lf_peaks *const *peaks, lf_error *error);
