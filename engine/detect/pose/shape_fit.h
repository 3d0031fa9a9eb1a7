// Scores and improves a pose by the directions of edges.
#pragma once

#include "detect/pose/stage.h"

// The mean agreement of the template's edges with the picture's, from -1 to 1.
double lf_shape_score(const lf_fit_stage *stage, const lf_warp *pose);

lf_scored_pose lf_shape_fit(const lf_fit_stage *stage, lf_warp pose);
