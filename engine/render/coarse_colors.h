// Gives each region the two colours that a concealing filter paints it with. They are all that
// gets out of the region, so they are rounded coarsely and then stay as they are: colours that
// followed the picture from frame to frame would add up to an exact measurement.
#pragma once

#include "frame/format.h"
#include "frame/region.h"

// All zeros is an empty one.
typedef struct {
    lf_regions regions; // of the last frame
    double time;        // at which their colours were last compared with the picture
} lf_coarse_colors;

// Sets the regions' `rim` and `middle`. Frames come in order, and one may come again.
bool lf_coarse_colors_assign(lf_coarse_colors *colors, const lf_timed_frame *frame,
                             lf_regions *regions, lf_error *error);

// Makes it an empty one.
void lf_coarse_colors_free(lf_coarse_colors *colors);
