// Keypoints at one scale: blobs and saddles, as maxima of the absolute determinant of the Hessian.
// Each gets an orientation from a histogram of gradients, as in SIFT. Its descriptor is a patch of
// gray levels at that orientation, normalised in mean and contrast, as in MOPS.
#pragma once

#include "detect/pose/functions.h"
#include "frame/quad.h"

// A descriptor's Euclidean norm is about this.
enum { LF_DESCRIPTOR_LENGTH = 128 };

typedef struct {
    lf_point position;
    float cosine, sine; // of its orientation
    int response;
    int8_t descriptor[LF_DESCRIPTOR];
} lf_keypoint;

typedef LF_LIST(lf_keypoint) lf_keypoints;

typedef struct {
    const lf_pose_functions *functions;
    const uint8_t *levels;
    int stride;
    lf_size size;
    int top, bottom;       // the rows to search
    int most;              // how many of the strongest are kept
    const uint8_t *mask;   // laid out like `levels`, with 0 where no keypoint may be; or null
    bool all_orientations; // a keypoint with several strong orientations is listed for each
} lf_keypoint_request;

// Appends to `found`.
bool lf_find_keypoints(const lf_keypoint_request *request, lf_scratch_block *scratch,
                       lf_keypoints *found, lf_error *error);
