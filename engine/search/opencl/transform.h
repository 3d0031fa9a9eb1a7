// The search of some cells of a layer by FFT, whose cost hardly depends on the patterns' size. What
// its error leaves in doubt is summed exactly.
#pragma once

#include "search/families.h"
#include "search/opencl/layer.h"

// The work of searching a whole area for one pattern, in points that go through the inverse
// transform and the sifting. It is infinite if no tile is large enough.
double lf_transform_work(const lf_device *device, const lf_pattern *pattern, lf_size area);

typedef struct lf_transform_family lf_transform_family;

typedef struct {
    const lf_gpu_layer *layer;
    lf_transform_family *families;
    int family_count;
    LF_LIST(member) members;
    LF_LIST(tile_place) tiles;
    cl_mem member_table, weights, pieces, slots;
    lf_growing_buffer tile_table, rows, spectra, temporary_spectra;
    size_t kept_bytes;
} lf_transform_search;

// The families must outlive it. Free it after a failure too.
bool lf_transform_search_init(lf_transform_search *search, const lf_gpu_layer *layer,
                              const lf_families *families, lf_error *error);
void lf_transform_search_free(lf_transform_search *search);

// Chooses a family's tiles. `work` is counted as in lf_transform_work.
bool lf_transform_search_plan(lf_transform_search *search, int family, const lf_cells *cells,
                              double *work, lf_error *error);

// Adds to the records, for the families that are `wanted`. Those in doubt are then summed
// exactly, unless they are more than `most_unsummed`.
bool lf_transform_search_run(lf_transform_search *search, const bool *wanted,
                             const double *min_scores, const lf_records *records,
                             uint32_t most_unsummed, lf_error *error);
