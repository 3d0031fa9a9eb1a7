// Finds homographies among keypoint correspondences, most of which are outliers. This is RANSAC
// with local optimisation (LO-RANSAC) and no randomness: a single correspondence is a minimal
// sample, because it carries a local affine frame, and samples are tried best first, as in PROSAC.
// A sample's homography is refitted to its inliers by least squares while their number grows.
#pragma once

#include "detect/pose/pose_template.h"

typedef struct {
    lf_point from, to;  // in template coordinates, and in the search area
    double jacobian[4]; // of the pose at that point, row by row
    double pixel;       // the size of a pixel of the pyramid level in which it was found
    double similarity;  // of the two descriptors, up to 1
} lf_correspondence;

typedef LF_LIST(lf_correspondence) lf_correspondences;

// The correspondences must be grouped by level. Appends a hypothesis for each instance, starting
// with the best supported samples, and stops after `most_weak` that have little support.
bool lf_ransac(const lf_correspondences *all, lf_size area, int label, int most_weak,
               lf_hypotheses *hypotheses, lf_error *error);
