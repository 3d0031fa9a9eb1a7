// Homography hypotheses by keypoint matching. Descriptors are invariant to rotation only, so scale
// and tilt are simulated, as in ASIFT: keypoints are collected from many affine views of a
// template. Each keypoint of the frame is matched with its nearest neighbour among those, and
// RANSAC follows.
#pragma once

#include "detect/pose/device_keypoints.h"
#include "detect/pose/pose_template.h"
#include "detect/template/matcher.h"

// It begins as all zeros.
typedef struct {
    LF_LIST(struct lf_keypoint_set) sets; // for each template
    LF_LIST(lf_scratch_block) scratch;    // for each thread
    lf_strips strips;
    lf_device_keypoints *device; // null until that is prepared
} lf_keypoint_matcher;

void lf_keypoint_matcher_free(lf_keypoint_matcher *matcher);

// A failure leaves the matcher unchanged. The pyramid is the one in which it will search.
bool lf_keypoint_matcher_add(lf_keypoint_matcher *matcher, const lf_pose_template *templ, int label,
                             const lf_pyramid *pyramid, lf_error *error);

// After the last template. It replaces what it had on a device, and may compile.
bool lf_keypoint_matcher_prepare(lf_keypoint_matcher *matcher, const lf_pyramid *pyramid,
                                 const lf_commands *commands, lf_error *error);

// Appends to `hypotheses`. The pyramid must be complete. The call's searcher tells whether to use
// the device.
bool lf_keypoint_matcher_run(lf_keypoint_matcher *matcher, const lf_search_call *call,
                             const lf_pyramid *pyramid, lf_workers *workers,
                             lf_hypotheses *hypotheses, lf_error *error);
