// One level of the pyramid with the rendering for it: where a pose is scored and improved.
#pragma once

#include "detect/pose/model.h"
#include "detect/pose/pyramid.h"

typedef struct {
    lf_warp pose;
    double score; // minus infinity if too little of it lies within the picture
} lf_scored_pose;

typedef struct {
    const lf_model *model;
    const lf_rendering *rendering;
    lf_pyramid *pyramid;
    int level;
    double least_share; // of the template, that must lie within the picture
    bool is_precise;    // worth more steps
} lf_fit_stage;

// The level's luma or directions, with the rows that the pose needs.
lf_warped_plane lf_fit_stage_plane(const lf_fit_stage *stage, const lf_warp *pose,
                                   bool of_directions);
