#include "track/motion.h"

// How much further it may have gone than its motion says, as a share of that.
static const double doubt = 0.25;

static double size_of(const lf_region *region)
{
    return sqrt(region->has_corners ? lf_quad_area(&region->corners)
                                    : (double)lf_rect_area(region->bounds));
}

lf_motion lf_motion_update(lf_motion motion, const lf_region *from, const lf_region *to,
                           double seconds)
{
    if (seconds == 0)
        return motion;
    const lf_point start = lf_region_centre(from), end = lf_region_centre(to),
                   velocity = {(end.x - start.x) / seconds, (end.y - start.y) / seconds};
    const double growth = log(size_of(to) / size_of(from)) / seconds;
    // A detector's boxes jitter, so one step counts only half.
    const double weight = motion.is_known ? 0.5 : 1;
    return (lf_motion){lf_between(motion.velocity, velocity, weight),
                       motion.growth + weight * (growth - motion.growth), true};
}

static lf_point travel(lf_motion motion, double seconds, double limit)
{
    return (lf_point){av_clipd(motion.velocity.x * seconds, -limit, limit),
                      av_clipd(motion.velocity.y * seconds, -limit, limit)};
}

lf_region lf_motion_predict(lf_motion motion, const lf_region *region, double seconds)
{
    const lf_point by = travel(motion, seconds, 1 << 16);
    lf_region moved = *region;
    if (region->has_corners) {
        lf_region_set_corners(&moved, lf_quad_shift(region->corners, by));
    } else {
        moved.bounds.x += (int)lround(by.x);
        moved.bounds.y += (int)lround(by.y);
    }
    return moved;
}

lf_region lf_motion_cover(lf_motion motion, const lf_region *region, double seconds, int limit)
{
    const lf_rect last = region->bounds;
    const double growth = av_clipd(expm1(motion.growth * seconds * (1 + doubt)), 0, 1) / 2;
    const lf_point by = travel(motion, seconds * (region->has_corners ? 1 : 1 + doubt), limit),
                   margin = {fmin(growth * last.w, limit), fmin(growth * last.h, limit)};
    const double distance = hypot(by.x, by.y);
    lf_region cover = *region;
    if (region->has_corners) {
        const lf_quad moved = lf_quad_shift(region->corners, by);
        lf_region_set_corners(&cover,
                              lf_quad_grow(moved, doubt * distance + fmax(margin.x, margin.y)));
    } else if (region->is_ellipse) {
        // An ellipse within the box around both places would leave out a part of each.
        cover.bounds =
            lf_rect_grow(lf_rect_shift(last, (int)lround(by.x / 2), (int)lround(by.y / 2)),
                         (int)lround(distance / 2 + fmax(margin.x, margin.y)));
    } else {
        const int wider = (int)lround(margin.x), higher = (int)lround(margin.y);
        const lf_rect grown = {last.x - wider, last.y - higher, last.w + 2 * wider,
                               last.h + 2 * higher};
        cover.bounds =
            lf_rect_union(last, lf_rect_shift(grown, (int)lround(by.x), (int)lround(by.y)));
    }
    cover.is_extrapolated = memcmp(&cover.bounds, &last, sizeof last) != 0;
    return cover;
}
