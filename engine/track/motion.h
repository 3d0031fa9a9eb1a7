// How a region moves and grows, and where that takes it while it is not seen.
#pragma once

#include "frame/region.h"

// All zeros is standing still.
typedef struct {
    lf_point velocity; // in pixels a second
    double growth;     // of the logarithm of its size, in a second
    bool is_known;
} lf_motion;

// The motion after a step from one region to the other. In all of these, `seconds` is negative for
// going back in time.
lf_motion lf_motion_update(lf_motion motion, const lf_region *from, const lf_region *to,
                           double seconds);

// Where it most likely is, at the same size.
lf_region lf_motion_predict(lf_motion motion, const lf_region *region, double seconds);

// What covers it, whether it has gone on, a little faster too, or has stopped. A region with
// corners only goes on, with a margin. None moves or grows by more than `limit` pixels.
lf_region lf_motion_cover(lf_motion motion, const lf_region *region, double seconds, int limit);
