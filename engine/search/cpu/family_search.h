// The exact search for one family of patterns in a layer: it rules out what it can, with the same
// search on a coarser plane, and then looks at the rest.
#pragma once

#include "search/cpu/tile_search.h"
#include "search/reduction.h"

// The reduction that rules out most for its cost at that limit; its shift is 0 if none would pay.
bool lf_choose_bound(lf_reduction *bound, const lf_pattern *pattern, lf_method method,
                     double min_score, lf_error *error);

typedef struct {
    const lf_cpu_layer *layer;
    const lf_reduction *bounds; // for all of the plan's patterns; one shift in a family
    lf_tile_search fine, coarse;
    int frames_without_bound; // still to come, because it did not pay
} lf_family_search;

// Cells of the layer's size, for the time of a run.
typedef struct {
    lf_cells members[LF_MOST_MEMBERS], merged;
    lf_peaks survivors[LF_MOST_MEMBERS];
} lf_family_scratch;

// Free it after a failure too.
bool lf_family_search_init(lf_family_search *search, const lf_family *family,
                           const lf_cpu_layer *layer, const lf_reduction *bounds,
                           lf_workspace *workspace, lf_error *error);
void lf_family_search_free(lf_family_search *search);

// Appends at least the peaks in `cells`. The limits and the lists are by place in the plan.
bool lf_family_search_run(lf_family_search *search, const lf_cells *cells, const double *min_scores,
                          lf_family_scratch *scratch, lf_peaks *peaks, lf_error *error);
