// Follows a head by its pixels, through frames in which no detector knows it: while it is turned
// away, for example. Its pattern is a thumbnail of its box, which slowly takes on what is seen.
#pragma once

#include "frame/thumbnail.h"

// Moves the box to the place within half its size that is most like the pattern, if one is enough
// like it. That may be partly out of the picture.
bool lf_find_resemblance(const lf_thumbnail *pattern, const AVFrame *frame, lf_rect *box,
                         bool *is_found, lf_error *error);

// Moves the pattern a step towards what the head looks like now.
void lf_blend_pattern(lf_thumbnail *pattern, const lf_thumbnail *now);
