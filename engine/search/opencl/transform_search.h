// The search of some cells of a layer by FFT, whose cost hardly depends on the patterns' size. What
// its error leaves in doubt is summed exactly.
#pragma once

#include "search/opencl/layer.h"
#include "search/opencl/records.h"
#include "search/opencl/tiling.h"

// For all positions, and for those that a small change reaches.
enum { LF_GPU_TILINGS = 2 };

typedef struct {
    const lf_family *family;
    int first_member;
    lf_gpu_tiling tilings[LF_GPU_TILINGS];
    cl_mem spectra[LF_GPU_TILINGS]; // of the members, if there was room to keep them
    lf_rects patches[LF_GPU_TILINGS];
    int chosen, first_tile;
} lf_transform_family;

typedef struct {
    const lf_gpu_layer *layer;
    lf_transform_family *families;
    int family_count;
    LF_LIST(member) members;
    LF_LIST(tile_place) tiles;
    cl_mem member_table, weights, pieces, slots;
    lf_growing_buffer tile_table, rows, spectra, passing_spectra;
    size_t kept_bytes;
} lf_transform_search;

// The families must outlive it. Free it after a failure too.
bool lf_transform_search_init(lf_transform_search *search, const lf_gpu_layer *layer,
                              const lf_families *families, lf_error *error);
void lf_transform_search_free(lf_transform_search *search);

// Chooses a family's tiles. See lf_gpu_tiling_work for `work`, which is infinite if none fit.
bool lf_transform_search_plan(lf_transform_search *search, int family, const lf_cells *cells,
                              double *work, lf_error *error);

// Adds to the records, for the families that are `wanted`. If more than `most_unsummed` are in
// doubt, they stay unsummed.
bool lf_transform_search_run(lf_transform_search *search, const bool *wanted,
                             const double *min_scores, const lf_records *records,
                             uint32_t most_unsummed, lf_error *error);
