// A map of dirty cells: squares of pixels that have changed, or of positions still to be searched.
#pragma once

#include "core/memory.h"
#include "frame/rect.h"
#include "kernels/search/layout.h"

typedef struct {
    int columns, rows;
    uint8_t *flags; // 0 or 1, row by row
} lf_cells;

// No flag is set at first.
bool lf_cells_init(lf_cells *cells, lf_size area, lf_error *error);
void lf_cells_free(lf_cells *cells);

static inline size_t lf_cells_count(const lf_cells *cells)
{
    return (size_t)cells->columns * (size_t)cells->rows;
}

static inline bool lf_cells_any(const lf_cells *cells)
{
    return memchr(cells->flags, 1, lf_cells_count(cells)) != NULL;
}

// The cells that a rectangle touches. Here and below, a cell is `side` units wide and high.
static inline lf_rect lf_cells_under(lf_rect rect, int side)
{
    const int x = rect.x / side, y = rect.y / side;
    return (lf_rect){x, y, lf_divide_up(rect.x + rect.w, side) - x,
                     lf_divide_up(rect.y + rect.h, side) - y};
}

// The smallest part of `rect` that holds all its set cells; it may be empty.
lf_rect lf_cells_trim(const lf_cells *cells, int side, lf_rect rect);

typedef LF_LIST(lf_rect) lf_rects;

// Replaces `patches` by a few disjoint rectangles, none larger than `most`, that cover the set
// cells.
bool lf_cells_cover(const lf_cells *cells, int side, lf_size area, lf_size most, lf_rects *patches,
                    lf_error *error);
