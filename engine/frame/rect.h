#pragma once

#include <libavutil/common.h>
#include <stdbool.h>

typedef struct {
    int x, y, w, h;
} lf_rect;

typedef struct {
    int width, height;
} lf_size;

static inline lf_size lf_rect_size(lf_rect rect)
{
    return (lf_size){rect.w, rect.h};
}

// Without overlap the result has no width or no height.
static inline lf_rect lf_rect_intersect(lf_rect a, lf_rect b)
{
    const int x = FFMAX(a.x, b.x), y = FFMAX(a.y, b.y);
    const int right = FFMIN(a.x + a.w, b.x + b.w), bottom = FFMIN(a.y + a.h, b.y + b.h);
    return (lf_rect){x, y, FFMAX(right - x, 0), FFMAX(bottom - y, 0)};
}

// The smallest one around both.
static inline lf_rect lf_rect_union(lf_rect a, lf_rect b)
{
    const int x = FFMIN(a.x, b.x), y = FFMIN(a.y, b.y);
    return (lf_rect){x, y, FFMAX(a.x + a.w, b.x + b.w) - x, FFMAX(a.y + a.h, b.y + b.h) - y};
}

static inline lf_rect lf_rect_shift(lf_rect rect, int right, int down)
{
    return (lf_rect){rect.x + right, rect.y + down, rect.w, rect.h};
}

static inline lf_rect lf_rect_grow(lf_rect rect, int margin)
{
    return (lf_rect){rect.x - margin, rect.y - margin, rect.w + 2 * margin, rect.h + 2 * margin};
}

static inline int64_t lf_rect_area(lf_rect rect)
{
    return (int64_t)rect.w * rect.h;
}

// The areas of two shapes, and of their intersection.
typedef struct {
    double first, second, shared;
} lf_overlap;

static inline lf_overlap lf_rect_overlap(lf_rect a, lf_rect b)
{
    return (lf_overlap){(double)lf_rect_area(a), (double)lf_rect_area(b),
                        (double)lf_rect_area(lf_rect_intersect(a, b))};
}

// Two shapes whose intersection over union (IoU) exceeds this show the same instance.
#define LF_INSTANCE_IOU 0.3

static inline bool lf_iou_exceeds(lf_overlap overlap, double limit)
{
    return overlap.shared > limit * (overlap.first + overlap.second - overlap.shared);
}

static inline bool lf_rect_equal(lf_rect a, lf_rect b)
{
    return a.x == b.x && a.y == b.y && a.w == b.w && a.h == b.h;
}

static inline bool lf_rect_overlaps(lf_rect a, lf_rect b)
{
    return lf_iou_exceeds(lf_rect_overlap(a, b), LF_INSTANCE_IOU);
}

static inline bool lf_rect_encloses(lf_rect outer, lf_rect inner)
{
    return inner.x >= outer.x && inner.x + inner.w <= outer.x + outer.w && inner.y >= outer.y &&
           inner.y + inner.h <= outer.y + outer.h;
}

static inline bool lf_rect_contains(lf_rect rect, int x, int y)
{
    return x >= rect.x && x < rect.x + rect.w && y >= rect.y && y < rect.y + rect.h;
}
