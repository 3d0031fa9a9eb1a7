// The gray levels of the search area at one reduction, kept from frame to frame, with what rules
// positions out: which cells have changed, how much they vary, and coarser copies.
#pragma once

#include "core/workers.h"
#include "search/cells.h"
#include "search/cpu/functions.h"
#include "search/searcher.h"

typedef struct {
    uint8_t *data;
    ptrdiff_t stride; // in bytes
    lf_size size;
    int shift; // above 0, a sample is a uint16_t: LF_COARSE_GAIN times the mean of a square
} lf_plane;

typedef struct lf_cpu_layer {
    const lf_search_plan *plan;
    const lf_search_functions *functions;
    const struct lf_cpu_layer *finer; // that it halves; null for the one that reads the frame
    lf_plane planes[LF_SHIFTS];       // by shift
    int plane_count;
    lf_cells *changed;
    lf_cell_sums *sums, *integral; // of the cells; null if flat windows are of no interest
    const AVFrame *frame;
} lf_cpu_layer;

// The caller sets the first three fields, `plane_count` and `changed`. Free it after a failure too.
bool lf_cpu_layer_init(lf_cpu_layer *layer, lf_size size, bool finds_flat, lf_error *error);
void lf_cpu_layer_free(lf_cpu_layer *layer);

// After the finer one.
void lf_cpu_layer_update(lf_cpu_layer *layer, const AVFrame *frame, lf_workers *workers);

// How far a sample of the plane can be from the exact value.
static inline double lf_plane_rounding(const lf_plane *plane)
{
    return 0.5 * FFMAX(plane->shift - 1, 0);
}

// Copies the cells of positions that the pattern has, without those in which every window is flat.
void lf_cpu_layer_sift(const lf_cpu_layer *layer, const lf_pattern *pattern, lf_method method,
                       const lf_cells *cells, lf_cells *rest);
