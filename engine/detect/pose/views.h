// The keypoints of a template as it looks from many sides and distances. Keypoints follow a turn by
// themselves, but neither a tilt nor a change of size.
#pragma once

#include "detect/pose/keypoints.h"
#include "detect/pose/model.h"

typedef struct {
    lf_point place;   // as a pose takes it
    double slopes[4]; // from there to the pixels of its view, turned so that its angle is zero
} lf_view_point;

// It begins as all zeros.
typedef struct {
    LF_LIST(lf_view_point) points;
    LF_LIST(uint8_t) descriptors; // in blocks; see LF_DESCRIPTOR_BLOCK
} lf_views;

bool lf_views_init(lf_views *views, const lf_model *model, const lf_pose_functions *functions,
                   lf_error *error);
void lf_views_free(lf_views *views);
