// Blobs and saddles of one size in a plane of gray levels, each with a description of its
// surroundings that does not change when they turn.
#pragma once

#include "device/pose_functions.h"
#include "frame/quad.h"

// The product of a descriptor with itself is about the square of this.
enum { LF_DESCRIPTOR_LENGTH = 128 };

typedef struct {
    lf_point place;
    float cosine, sine; // of its own angle
    int strength;
    int8_t descriptor[LF_DESCRIPTOR];
} lf_keypoint;

typedef LF_LIST(lf_keypoint) lf_keypoints;

typedef struct {
    const lf_pose_functions *functions;
    const uint8_t *levels;
    const uint8_t *mask; // laid out like them, with 0 where there may be none; or null
    int stride;
    lf_size size;
    int top, bottom;         // the rows to look in
    int most;                // of the strongest
    bool lists_other_angles; // one whose angle is in doubt comes once for each
} lf_keypoint_request;

// Appends to `found`.
bool lf_find_keypoints(const lf_keypoint_request *request, lf_scratch_block *scratch,
                       lf_keypoints *found, lf_error *error);
