// Convex quadrilaterals, in coordinates in which a pixel's corners are whole numbers.
#pragma once

#include "frame/rect.h"

typedef struct {
    double x, y;
} lf_point;

// The corners are the images of an upright rectangle's, clockwise from its top left.
typedef struct {
    lf_point corners[4];
} lf_quad;

static inline double lf_distance(lf_point a, lf_point b)
{
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

static inline lf_point lf_between(lf_point from, lf_point to, double share)
{
    return (lf_point){from.x + share * (to.x - from.x), from.y + share * (to.y - from.y)};
}

static inline lf_point lf_rect_centre(lf_rect rect)
{
    return (lf_point){rect.x + rect.w / 2.0, rect.y + rect.h / 2.0};
}

lf_quad lf_quad_of_rect(lf_rect rect);
lf_quad lf_quad_shift(lf_quad quad, lf_point by);

// Moves each side outwards, or inwards by a negative margin.
lf_quad lf_quad_grow(lf_quad quad, double margin);

// Rounds outwards, but ignores an excess under a tenth of a pixel, which is the error of a fit.
lf_rect lf_quad_bounds(const lf_quad *quad);

bool lf_quad_is_convex(const lf_quad *quad);
double lf_quad_area(const lf_quad *quad);
lf_overlap lf_quad_overlap(lf_quad a, lf_quad b);

// Where the diagonals cross, which is the rectangle's centre in any perspective.
lf_point lf_quad_centre(const lf_quad *quad);

// The direction from its left side to its right, in degrees clockwise, above -180 and up to 180.
// Pixels are `aspect` times as wide as high.
double lf_quad_angle(const lf_quad *quad, double aspect);

double lf_quad_shorter_side(const lf_quad *quad);

typedef struct {
    double begin, end;
} lf_stretch;

// The range of x that it covers between two values of y. If it covers none, `end` is under `begin`.
lf_stretch lf_quad_columns(const lf_quad *quad, double top, double bottom);
