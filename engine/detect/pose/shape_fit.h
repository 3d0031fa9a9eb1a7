// Scores and improves a pose by the directions of edges.
#pragma once

#include "detect/pose/stage.h"

// The mean agreement of the template's edges with the picture's. It is 1 for a true copy, and can
// be more for a crisper one.
double lf_shape_score(const lf_fit_stage *stage, const lf_warp *pose);

lf_scored_pose lf_shape_fit(const lf_fit_stage *stage, lf_warp pose);
