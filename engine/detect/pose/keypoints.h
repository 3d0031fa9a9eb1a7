// Keypoints at one scale: blobs and saddles, as maxima of the absolute determinant of the Hessian.
// Each gets an orientation from a histogram of gradients, as in SIFT. Its descriptor is a patch of
// gray levels at that orientation, normalised in mean and contrast, as in MOPS.
#pragma once

#include "detect/pose/functions.h"
#include "frame/quad.h"

typedef struct {
    keypoint_place place;
    int8_t descriptor[DESCRIPTOR_VALUES];
} lf_keypoint;

static inline lf_point lf_keypoint_position(keypoint_place place)
{
    return (lf_point){place.x + 0.5 + place.right / 16.0, place.y + 0.5 + place.down / 16.0};
}

// A unit vector along its orientation.
static inline lf_point lf_keypoint_direction(keypoint_place place)
{
    const double unit = 1 << SINE_SHIFT;
    return (lf_point){cosine_of(place.angle) / unit, sine_of(place.angle) / unit};
}

typedef LF_LIST(lf_keypoint) lf_keypoints;

// Some rows of a pyramid's level, which have a quota of keypoints of their own.
typedef struct {
    int level, top, bottom;
    int most; // how many of the strongest are kept
} lf_strip;

typedef LF_LIST(lf_strip) lf_strips;

typedef struct {
    const lf_pose_functions *functions;
    const uint8_t *levels;
    int stride;
    lf_size size;
    lf_strip rows;
    const uint8_t *mask;   // laid out like `levels`, with 0 where no keypoint may be; or null
    bool all_orientations; // a keypoint with several strong orientations is listed for each
} lf_keypoint_request;

// Appends to `found`, from the strongest on.
bool lf_find_keypoints(const lf_keypoint_request *request, lf_scratch_block *scratch,
                       lf_keypoints *found, lf_error *error);
