// Aligns a template with one pyramid level by gray levels: Lucas-Kanade in its inverse
// compositional form. Each Gauss-Newton step solves for the small warp of the template that best
// explains the frame, up to gain and offset, and composes its inverse with the pose. In perspective
// each cell has its own gain and offset and is weighted by its correlation, to withstand shadows
// and occlusion.
#pragma once

#include "detect/pose/pose_template.h"
#include "detect/pose/pyramid.h"

typedef struct {
    lf_warp pose;
    double score; // minus infinity if the fit failed
} lf_scored_pose;

// A pyramid level, and the template's samples for it.
typedef struct {
    const lf_pose_template *templ;
    const lf_samples *samples;
    lf_pyramid *pyramid;
    int index;
    double min_visible; // the share of the template that must lie within the search area
    bool is_final;      // so it gets more iterations and a tighter tolerance
} lf_fit_level;

lf_scored_pose lf_gauss_newton_fit(const lf_fit_level *level, lf_warp pose);

// The score that the fit reports, for a pose as it is.
double lf_intensity_score(const lf_fit_level *level, const lf_warp *pose);
