// Scores and improves a pose by gray levels. Each step solves for the small warp of the template
// that best explains the picture, up to brightness and contrast, and takes it out of the pose. In
// perspective each cell has a brightness and a contrast of its own, and those that match best
// decide, so that shadows and cover do no harm.
#pragma once

#include "detect/pose/stage.h"

double lf_level_score(const lf_fit_stage *stage, const lf_warp *pose);

lf_scored_pose lf_level_fit(const lf_fit_stage *stage, lf_warp pose);
