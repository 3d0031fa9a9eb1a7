// Non-maximum suppression: of the candidates that overlap, only the best is kept.
//
//     for (int i = 0; i < count; i++) // best first
//         if (lf_nms_keep(&nms, boxes[i]))
//             use(boxes[i]);
#pragma once

#include "frame/region.h"
#include "search/pattern.h"
#include "search/rect_index.h"

// When two boxes are the same instance.
typedef struct {
    double max_iou;         // their intersection over union exceeds this,
    bool suppresses_nested; // or, if set, over three quarters of the smaller lie in the other
    int runners_up;         // how many boxes of an instance are kept beside its best
} lf_nms_rule;

typedef struct {
    lf_rect bounds;
    const lf_quad *corners; // compared instead of the bounds, unless null; must stay in place
} lf_nms_box;

static inline lf_nms_box lf_nms_box_of(const lf_region *region)
{
    return (lf_nms_box){region->bounds, region->has_corners ? &region->corners : NULL};
}

typedef struct {
    lf_nms_rule rule;
    lf_rect_index index; // so that a candidate is compared only with the boxes near it
    struct lf_nms_entry *entries;
    int count;
} lf_nms;

// For up to `capacity` kept boxes, which should spread over `extent`. Free it after a failure too.
bool lf_nms_init(lf_nms *nms, lf_nms_rule rule, lf_size extent, int capacity, lf_error *error);
void lf_nms_free(lf_nms *nms);

// The greedy form, for candidates that come best first: keeps the box unless kept ones suppress it.
bool lf_nms_keep(lf_nms *nms, lf_nms_box box);

// Its two halves, for another order of precedence. Only a lower rank suppresses a higher one.
void lf_nms_add(lf_nms *nms, lf_nms_box box, int rank);
const lf_nms_box *lf_nms_suppressor(const lf_nms *nms, lf_nms_box box, int rank); // null if none

// How many candidates are kept: `count`, and up to `most` while their scores are in doubt.
typedef struct {
    int count, most;
    double doubtful_from, doubtful_below;
} lf_hit_limit;

static inline bool lf_hit_limit_takes(const lf_hit_limit *limit, int taken, double score)
{
    return taken < limit->count ||
           (taken < limit->most && score >= limit->doubtful_from && score < limit->doubtful_below);
}

// Suppresses among the peaks of a pattern of that size, at LF_INSTANCE_IOU. They may come in any
// order, and in millions. Leaves the survivors best first, and equals in reading order.
bool lf_nms_peaks(lf_peaks *peaks, lf_size size, const lf_hit_limit *limit, lf_error *error);
