// Refines a rough pose from coarse to fine, and scores it. Each pyramid level is fitted by
// Gauss-Newton, or for the method `shape` by coordinate ascent. Any thread may call these.
#pragma once

#include "detect/pose/gauss_newton.h"

typedef struct {
    lf_pose_template *templ;
    lf_pyramid *pyramid;
    atomic_bool *out_of_memory;
} lf_fitter;

// Gives up, with a score of minus infinity, if a coarse level scores far under `min_score`.
lf_scored_pose lf_fit_pose(const lf_fitter *fitter, lf_warp start, double min_score);

// For tracking: the best fit that starts up to `radius` pixels from `last`. More of it may lie
// outside the search area.
lf_scored_pose lf_fit_nearby(const lf_fitter *fitter, lf_warp last, double radius,
                             double min_score);
