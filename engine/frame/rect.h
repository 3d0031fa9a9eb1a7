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

// Whether the intersection is more than 0.3 of the union: such boxes are one instance.
static inline bool lf_rect_overlaps(lf_rect a, lf_rect b)
{
    const int64_t shared = lf_rect_area(lf_rect_intersect(a, b));
    return 10 * shared > 3 * (lf_rect_area(a) + lf_rect_area(b) - shared);
}

// Whether the smaller lies mostly inside the other. Across sizes, those are one instance too.
static inline bool lf_rect_nests(lf_rect a, lf_rect b)
{
    return 4 * lf_rect_area(lf_rect_intersect(a, b)) > 3 * FFMIN(lf_rect_area(a), lf_rect_area(b));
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
