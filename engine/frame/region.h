// What a detector reports and a filter targets: a part of one frame.
#pragma once

#include "core/memory.h"
#include "frame/quad.h"

typedef enum {
    LF_FOUND, // reached the score limit
    LF_KEPT,  // reached the lower limit or looks the same, near where it was
    LF_HELD,  // lost a moment ago
    LF_LEAD,  // about to be found
    LF_STATE_COUNT
} lf_region_state;

// Opacities in rows without padding, to be stretched over a region. Null stands for all of it.
typedef struct {
    const uint8_t *alpha;
    int width, height;
} lf_mask;

typedef struct {
    lf_rect bounds;             // may reach beyond the picture
    lf_quad corners;            // within the bounds
    lf_mask mask;               // only while it is filtered
    uint16_t rim[3], middle[3]; // likewise: its colours; see render/coarse_colors.h
    int label;                  // what it shows; see lf_label
    int variant;                // of that, for its detector alone
    lf_region_state state;
    bool is_ellipse; // within the bounds
    bool has_corners;
    bool is_marked;       // outlined and listed, and not only covered
    bool is_spared;       // listed, but left to no filter
    bool is_confusable;   // with another instance, so that its id cannot be trusted
    bool is_extrapolated; // it covers where the thing may be, and does not fit it
    bool is_unrecognised; // no detector sees it; its pixels only resemble those of other frames
    bool is_doubted;      // its tracker may have lost it
    double score, scale;
    int64_t id; // the same in each frame that shows the instance
} lf_region;

// Where two overlap, the earlier one is on top.
typedef LF_LIST(lf_region) lf_regions;

static inline bool lf_region_is_seen(const lf_region *region)
{
    return region->state == LF_FOUND || region->state == LF_KEPT;
}

static inline lf_quad lf_region_outline(const lf_region *region)
{
    return region->has_corners ? region->corners : lf_quad_of_rect(region->bounds);
}

static inline lf_point lf_region_centre(const lf_region *region)
{
    return region->has_corners ? lf_quad_centre(&region->corners) : lf_rect_centre(region->bounds);
}

typedef enum { LF_BOX, LF_ELLIPSE, LF_QUAD, LF_SHAPE_COUNT } lf_region_shape;

static inline lf_region_shape lf_shape_of(const lf_region *region)
{
    return region->has_corners ? LF_QUAD : region->is_ellipse ? LF_ELLIPSE : LF_BOX;
}

static inline const char *lf_shape_name(lf_region_shape shape)
{
    static const char *const names[LF_SHAPE_COUNT] = {"box", "ellipse", "quad"};
    return names[shape];
}

// Sets the bounds too. Corners are rounded to thousandths, so that a report holds them exactly.
void lf_region_set_corners(lf_region *region, lf_quad corners);

// One without corners moves by whole pixels.
void lf_region_shift(lf_region *region, lf_point by);

// How many pixels its corners may be off, going by its score and its state. 0 if it has none.
double lf_region_doubt(const lf_region *region);

// Whether the IoU of their outlines exceeds LF_INSTANCE_IOU.
bool lf_regions_overlap(const lf_region *a, const lf_region *b);

// Orders regions for qsort: by falling score, and then by position and size.
int lf_best_first(const void *first, const void *second);

static inline const char *lf_state_name(lf_region_state state)
{
    static const char *const names[LF_STATE_COUNT] = {"found", "kept", "held", "lead"};
    return names[state];
}

// 0xRRGGBB; neighbouring labels differ clearly.
static inline uint32_t lf_label_color(int label)
{
    static const uint32_t colors[] = {0x00ff00, 0xff3cac, 0x29c5ff, 0xffd400,
                                      0xff6a1a, 0xb388ff, 0x1de9b6, 0xff2020};
    return colors[label % LF_COUNT(colors)];
}
