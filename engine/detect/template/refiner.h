// Refines upright matches by local search: hill climbing in position and size, with exact scores.
// It runs on the host, for many regions in parallel, and so gives the same with every backend.
#pragma once

#include "detect/template/matcher.h"
#include "detect/template/scaled_template.h"

// The caller sets all but the last field. A region's label is an index into the templates.
typedef struct {
    lf_rect area; // the search area
    lf_workers *workers;
    lf_scaled_template *templates;
    int template_count;
    struct lf_patch *patches; // for each thread
} lf_refiner;

// Leaves the templates to the caller.
void lf_refiner_free(lf_refiner *refiner);

typedef enum {
    LF_REFINE_COARSE, // a peak of a reduced pattern climbs to the nearest peak at full size
    LF_REFINE_PEAK,   // its size is refined, and its colours are checked
    LF_REFINE_LOST,   // the same, after a search nearby; see lf_detector_kind.relocate
} lf_refinement;

// A region gets a score of minus infinity if it fails, if its label is negative, or if its size is
// not one of its template's. The limits are indexed by label.
bool lf_refine(lf_refiner *refiner, lf_refinement kind, const AVFrame *frame, lf_regions *regions,
               const lf_limits *limits, lf_error *error);

// The lowest score from which refinement may still raise a peak to `min_score`.
double lf_refinable_score(const lf_scaled_template *scaled, double min_score);
