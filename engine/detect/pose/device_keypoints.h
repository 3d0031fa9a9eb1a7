// Finds a pyramid's keypoints on a device, with the nearest descriptor of each template. They are
// those that the host would find.
#pragma once

#include "core/stage_times.h"
#include "detect/pose/keypoints.h"
#include "detect/pose/pyramid.h"
#include "device/device.h"

typedef struct lf_device_keypoints lf_device_keypoints;

// The strips must outlive it. They come by level and from the top, and all but the last of a level
// have as many rows as the first. `sets` has the keypoints of each template.
lf_device_keypoints *lf_device_keypoints_create(lf_device *device, const lf_pyramid *pyramid,
                                                const lf_strips *strips,
                                                const lf_keypoints *const *sets, int set_count,
                                                bool profile, lf_error *error);
void lf_device_keypoints_destroy(lf_device_keypoints **keypoints);

// The pyramid must be complete.
bool lf_device_keypoints_find(lf_device_keypoints *keypoints, const lf_pyramid *pyramid,
                              lf_stage_times *times, lf_error *error);

typedef struct {
    const keypoint_place *places;
    const nearest_descriptor *nearest;
    int count;
} lf_strip_matches;

// They last until the next search.
lf_strip_matches lf_device_keypoints_get(const lf_device_keypoints *keypoints, int strip, int set);
