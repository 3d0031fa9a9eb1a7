#include "frame/region.h"

void lf_region_set_corners(lf_region *region, lf_quad corners)
{
    // Adding zero makes a negative zero positive.
    for (lf_point *corner = corners.corners; corner < corners.corners + 4; corner++)
        *corner =
            (lf_point){round(corner->x * 1000) / 1000 + 0, round(corner->y * 1000) / 1000 + 0};
    region->has_corners = true;
    region->corners = corners;
    region->bounds = lf_quad_bounds(&corners);
}

void lf_region_shift(lf_region *region, lf_point by)
{
    if (region->has_corners)
        lf_region_set_corners(region, lf_quad_shift(region->corners, by));
    else
        region->bounds = lf_rect_shift(region->bounds, (int)lround(by.x), (int)lround(by.y));
}

double lf_region_doubt(const lf_region *region)
{
    const double largest_size = 40, most_share = 0.15, unseen_share = 0.25;
    const double share =
        lf_region_is_seen(region) ? av_clipd(1 - region->score, 0, most_share) : unseen_share;
    return region->has_corners ? share * fmin(lf_quad_shorter_side(&region->corners), largest_size)
                               : 0;
}

bool lf_regions_overlap(const lf_region *a, const lf_region *b)
{
    if (!a->has_corners && !b->has_corners)
        return lf_rect_overlaps(a->bounds, b->bounds);
    return lf_iou_exceeds(lf_quad_overlap(lf_region_outline(a), lf_region_outline(b)),
                          LF_INSTANCE_IOU);
}

int lf_best_first(const void *first, const void *second)
{
    const lf_region *a = first, *b = second;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return a->bounds.y != b->bounds.y   ? a->bounds.y - b->bounds.y
           : a->bounds.x != b->bounds.x ? a->bounds.x - b->bounds.x
                                        : a->bounds.w + a->bounds.h - b->bounds.w - b->bounds.h;
}
