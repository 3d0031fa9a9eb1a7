// Searches in the surroundings of a box, which must have been read: what refines a match's size and
// follows a fading one.
#pragma once

#include "detect/template/surroundings.h"
#include "frame/region.h"

// Uphill to a peak.
lf_region lf_local_search_climb(lf_surroundings *around, lf_region box);

// The best place for a box of this size, at most `radius` away in x and in y. If that scores under
// `wanted`, the result may be another that does.
lf_region lf_local_search_around(lf_surroundings *around, lf_region box, int radius, double wanted);

// Climbs in place and size, in strides that halve down to one pixel. It gives up when the score is
// further under `wanted` than `allowance`, which halves with them.
lf_region lf_local_search_refine(lf_surroundings *around, lf_region box, int stride, double wanted,
                                 double allowance);
