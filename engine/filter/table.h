// Turns a chain's values and a frame's boxes into the table that kernels/table.h describes.
// Boxes become disjoint spans, so a filter's cost does not grow with their number.
#pragma once

#include "core/memory.h"
#include "filter/chain.h"
#include "frame/format.h"
#include "kernels/table.h"

// A box as the filters see it. Where two overlap, the earlier one is on top.
typedef struct {
    lf_rect rect;
    uint32_t color; // 0xRRGGBB
    bool outlined;  // false for a box that only hides
} lf_mark;

typedef LF_LIST(lf_mark) lf_marks;
typedef LF_LIST(int) lf_table;

// Replaces the table's contents and reuses its memory. `time` is the frame's, in seconds.
bool lf_table_build(lf_table *table, const lf_chain *chain, const lf_format *format,
                    const lf_marks *marks, double time, lf_error *error);

// The part of the frame that a step reads areas of; empty if it reads none.
static inline lf_rect lf_table_area(const int *table, int step)
{
    const int *bounds = &table[TABLE_STEP(step) + STEP_BOUNDS];
    return (lf_rect){bounds[0], bounds[1], bounds[2], bounds[3]};
}
