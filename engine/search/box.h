// A place where a template is, in one frame.
#pragma once

#include "core/memory.h"
#include "frame/rect.h"

typedef enum {
    LF_FOUND, // reached the score limit
    LF_KEPT,  // reached the lower limit, near where it was
    LF_HELD,  // lost a moment ago
    LF_LEAD,  // about to be found
} lf_box_state;

typedef struct {
    lf_rect rect; // a followed box can reach beyond the picture
    int template_index;
    double score, scale;
    lf_box_state state;
    int64_t id;
} lf_box;

typedef LF_LIST(lf_box) lf_boxes;

static inline bool lf_box_is_seen(const lf_box *box)
{
    return box->state == LF_FOUND || box->state == LF_KEPT;
}

// 0xRRGGBB; neighbouring indices differ clearly.
static inline uint32_t lf_template_color(int template_index)
{
    static const uint32_t colors[] = {0x00ff00, 0xff3cac, 0x29c5ff, 0xffd400,
                                      0xff6a1a, 0xb388ff, 0x1de9b6, 0xff2020};
    return colors[template_index % LF_COUNT(colors)];
}
