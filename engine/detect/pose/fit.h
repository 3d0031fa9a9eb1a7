// From a rough pose to an exact one with its score, from coarse to fine. From any thread.
#pragma once

#include "detect/pose/stage.h"

typedef struct {
    lf_model *model;
    lf_pyramid *pyramid;
    atomic_bool *out_of_memory;
} lf_fitter;

// The score is minus infinity if it was given up, for being too far under `wanted`.
lf_scored_pose lf_fit_guess(const lf_fitter *fitter, lf_warp guess, double wanted);

// The same for the best pose up to `radius` pixels away, even partly out of the picture.
lf_scored_pose lf_fit_nearby(const lf_fitter *fitter, lf_warp last, double radius, double wanted);
