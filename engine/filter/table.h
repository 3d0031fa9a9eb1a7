// Turns a chain's values and a frame's regions into the table that kernels/table.h describes.
// Regions become disjoint spans, so a filter's cost does not grow with their number.
#pragma once

#include "filter/chain.h"
#include "frame/format.h"
#include "frame/region.h"
#include "kernels/table.h"
#include "media/original.h"

typedef LF_LIST(int) lf_table;

// Replaces the table's contents and reuses its memory. `time` is the frame's, in seconds.
bool lf_table_build(lf_table *table, const lf_chain *chain, const lf_format *format,
                    const lf_regions *regions, double time, lf_error *error);

// An lf_touch for each pixel of a frame that the table was built for. The caller frees it.
uint8_t *lf_table_touches(const lf_table *table, const lf_chain *chain, const lf_format *format,
                          lf_error *error);

// The part of the frame that a step reads areas of; empty if it reads none.
static inline lf_rect lf_table_area(const int *table, int step)
{
    const int *bounds = &table[TABLE_STEP(step) + STEP_BOUNDS];
    return (lf_rect){bounds[0], bounds[1], bounds[2], bounds[3]};
}
