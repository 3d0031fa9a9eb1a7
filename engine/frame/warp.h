// Homographies: the maps between planes that keep lines straight. Affine maps are among them.
#pragma once

#include "frame/quad.h"

// A 3x3 matrix, row by row, that multiplies the column (x, y, 1).
typedef struct {
    double m[9];
} lf_warp;

static inline lf_point lf_warp_apply(const lf_warp *warp, lf_point point)
{
    const double *m = warp->m, share = 1 / (m[6] * point.x + m[7] * point.y + m[8]);
    return (lf_point){(m[0] * point.x + m[1] * point.y + m[2]) * share,
                      (m[3] * point.x + m[4] * point.y + m[5]) * share};
}

// Scales, and then translates.
static inline lf_warp lf_warp_scaling(double scale, lf_point shift)
{
    return (lf_warp){{scale, 0, shift.x, 0, scale, shift.y, 0, 0, 1}};
}

// The same with a clockwise rotation, in radians.
static inline lf_warp lf_warp_similarity(double angle, double scale, lf_point shift)
{
    const double cosine = scale * cos(angle), sine = scale * sin(angle);
    return (lf_warp){{cosine, -sine, shift.x, sine, cosine, shift.y, 0, 0, 1}};
}

// `first`, and then `second`.
lf_warp lf_warp_compose(lf_warp first, lf_warp second);

lf_warp lf_warp_invert(lf_warp warp);

// Maps the unit square onto the quadrilateral.
lf_warp lf_warp_to_quad(const lf_quad *quad);

lf_quad lf_warp_quad(const lf_warp *warp, lf_quad quad);

// The largest distance between where the two warps put one of the quadrilateral's corners.
double lf_warp_distance(const lf_warp *a, const lf_warp *b, const lf_quad *quad);
