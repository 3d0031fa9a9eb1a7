#include "frame/quad.h"

#include <string.h>

static const double corner_error = 0.1;

// Clipping a quadrilateral by another adds at most one corner for each side.
typedef struct {
    lf_point corners[8];
    int count;
} polygon;

// The cross product: positive if `point` lies to the right of the line from `from` to `to`.
static double side_of(lf_point from, lf_point to, lf_point point)
{
    return (to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x);
}

// Negative for a mirror image.
static double signed_area(const lf_point *corners, int count)
{
    double doubled = 0;
    for (int i = 2; i < count; i++)
        doubled += side_of(corners[0], corners[i - 1], corners[i]);
    return doubled / 2;
}

lf_quad lf_quad_of_rect(lf_rect rect)
{
    const double left = rect.x, top = rect.y, right = left + rect.w, bottom = top + rect.h;
    return (lf_quad){{{left, top}, {right, top}, {right, bottom}, {left, bottom}}};
}

lf_quad lf_quad_shift(lf_quad quad, lf_point by)
{
    for (int i = 0; i < 4; i++)
        quad.corners[i] = (lf_point){quad.corners[i].x + by.x, quad.corners[i].y + by.y};
    return quad;
}

lf_quad lf_quad_grow(lf_quad quad, double margin)
{
    lf_quad grown = quad;
    for (int i = 0; i < 4; i++) {
        const lf_point own = quad.corners[i], before = quad.corners[(i + 3) % 4],
                       after = quad.corners[(i + 1) % 4];
        // The corner slides along each of its sides until the other side has moved out by the
        // margin.
        const double share = margin / fmax(fabs(side_of(own, after, before)), 1e-9);
        const double back = share * lf_distance(own, after), on = share * lf_distance(own, before);
        grown.corners[i].x += back * (own.x - before.x) + on * (own.x - after.x);
        grown.corners[i].y += back * (own.y - before.y) + on * (own.y - after.y);
    }
    return grown;
}

lf_rect lf_quad_bounds(const lf_quad *quad)
{
    const double limit = 1 << 21;
    lf_point low = {limit, limit}, high = {-limit, -limit};
    for (const lf_point *corner = quad->corners; corner < quad->corners + 4; corner++) {
        const lf_point own = {av_clipd(corner->x, -limit, limit),
                              av_clipd(corner->y, -limit, limit)};
        low = (lf_point){fmin(low.x, own.x), fmin(low.y, own.y)};
        high = (lf_point){fmax(high.x, own.x), fmax(high.y, own.y)};
    }
    const int x = (int)floor(low.x + corner_error), y = (int)floor(low.y + corner_error);
    return (lf_rect){x, y, FFMAX((int)ceil(high.x - corner_error) - x, 1),
                     FFMAX((int)ceil(high.y - corner_error) - y, 1)};
}

bool lf_quad_is_convex(const lf_quad *quad)
{
    const lf_point *corners = quad->corners;
    const double area = signed_area(corners, 4);
    bool is_convex = true;
    for (int i = 0; i < 4; i++)
        is_convex &= area * side_of(corners[i], corners[(i + 1) % 4], corners[(i + 2) % 4]) > 0;
    return is_convex;
}

double lf_quad_area(const lf_quad *quad)
{
    return fabs(signed_area(quad->corners, 4));
}

// A step of Sutherland-Hodgman clipping, which keeps the part to the right of the line.
static polygon clip(const polygon *whole, lf_point from, lf_point to)
{
    polygon part = {.count = 0};
    for (int i = 0; i < whole->count; i++) {
        const lf_point own = whole->corners[i], next = whole->corners[(i + 1) % whole->count];
        const double own_side = side_of(from, to, own), next_side = side_of(from, to, next);
        if (own_side >= 0 && part.count < 8)
            part.corners[part.count++] = own;
        if (own_side * next_side < 0 && part.count < 8)
            part.corners[part.count++] = lf_between(own, next, own_side / (own_side - next_side));
    }
    return part;
}

lf_overlap lf_quad_overlap(lf_quad a, lf_quad b)
{
    polygon shared = {.count = 4};
    memcpy(shared.corners, a.corners, sizeof a.corners);
    const int next = signed_area(b.corners, 4) > 0 ? 1 : 3;
    for (int i = 0; i < 4; i++)
        shared = clip(&shared, b.corners[i], b.corners[(i + next) % 4]);
    return (lf_overlap){lf_quad_area(&a), lf_quad_area(&b),
                        fabs(signed_area(shared.corners, shared.count))};
}

lf_point lf_quad_centre(const lf_quad *quad)
{
    const lf_point *corners = quad->corners;
    const double first = side_of(corners[1], corners[3], corners[0]),
                 third = side_of(corners[1], corners[3], corners[2]);
    return lf_between(corners[0], corners[2], first / (first - third));
}

double lf_quad_angle(const lf_quad *quad, double aspect)
{
    const lf_point left = lf_between(quad->corners[0], quad->corners[3], 0.5),
                   right = lf_between(quad->corners[1], quad->corners[2], 0.5);
    const double degrees = atan2(right.y - left.y, aspect * (right.x - left.x)) * 180 / M_PI;
    return degrees > -180 ? degrees : 180;
}

double lf_quad_shorter_side(const lf_quad *quad)
{
    const lf_point *corners = quad->corners;
    return fmin(lf_distance(corners[0], corners[1]) + lf_distance(corners[3], corners[2]),
                lf_distance(corners[0], corners[3]) + lf_distance(corners[1], corners[2])) /
           2;
}

lf_stretch lf_quad_columns(const lf_quad *quad, double top, double bottom)
{
    lf_stretch columns = {INFINITY, -INFINITY};
    for (int i = 0; i < 4; i++) {
        const lf_point ends[2] = {quad->corners[i], quad->corners[(i + 1) % 4]};
        if (fmax(ends[0].y, ends[1].y) < top || fmin(ends[0].y, ends[1].y) > bottom)
            continue;
        for (int end = 0; end < 2; end++) {
            const lf_point own = ends[end], other = ends[!end];
            const double y = av_clipd(own.y, top, bottom);
            const double x =
                y == own.y ? own.x : lf_between(own, other, (y - own.y) / (other.y - own.y)).x;
            columns = (lf_stretch){fmin(columns.begin, x), fmax(columns.end, x)};
        }
    }
    return columns;
}
