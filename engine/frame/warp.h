// Maps between planes that keep lines straight: homographies.
#pragma once

#include "frame/quad.h"

// Row by row, for a column of x, y and 1.
typedef struct {
    double m[9];
} lf_warp;

static inline lf_point lf_warp_apply(const lf_warp *warp, lf_point point)
{
    const double *m = warp->m, share = 1 / (m[6] * point.x + m[7] * point.y + m[8]);
    return (lf_point){(m[0] * point.x + m[1] * point.y + m[2]) * share,
                      (m[3] * point.x + m[4] * point.y + m[5]) * share};
}

// Scales both ways, and then takes the origin to `origin`.
static inline lf_warp lf_warp_scaling(double across, double down, lf_point origin)
{
    return (lf_warp){{across, 0, origin.x, 0, down, origin.y, 0, 0, 1}};
}

// The same, but it also turns clockwise, by radians.
static inline lf_warp lf_warp_turning(double angle, double scale, lf_point origin)
{
    const double cosine = scale * cos(angle), sine = scale * sin(angle);
    return (lf_warp){{cosine, -sine, origin.x, sine, cosine, origin.y, 0, 0, 1}};
}

// `first`, and then `second`.
lf_warp lf_warp_join(lf_warp first, lf_warp second);

lf_warp lf_warp_invert(lf_warp warp);

// From the square between 0 and 1.
lf_warp lf_warp_to_quad(const lf_quad *quad);

lf_quad lf_warp_quad(const lf_warp *warp, lf_quad quad);

// How far apart two warps put a corner, at most.
double lf_warp_distance(const lf_warp *a, const lf_warp *b, const lf_quad *quad);
