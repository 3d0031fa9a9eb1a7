// A spatial index on a uniform grid, which finds the rectangles near another without testing all.
//
//     for (lf_nearby near = lf_rect_index_near(&index, rect); lf_nearby_next(&near);)
//         use(near.number);
#pragma once

#include "core/memory.h"
#include "frame/rect.h"

typedef struct {
    lf_size cell;
    int columns, rows;
    int widest, tallest;
    int *last_in_cell, *previous; // linked lists of numbers plus one, so that 0 ends a list
} lf_rect_index;

// Rectangles are numbered from 0 to `count` - 1. They may lie anywhere, but should spread over
// `extent`.
bool lf_rect_index_init(lf_rect_index *index, lf_size extent, int count, lf_error *error);
void lf_rect_index_free(lf_rect_index *index);

// A number may be added only once.
void lf_rect_index_add(lf_rect_index *index, int number, lf_rect rect);

typedef struct {
    int number;
    const lf_rect_index *index;
    lf_rect cells;
    int next_cell, link;
} lf_nearby;

// Iterates over all that intersect the rectangle, and over some that do not.
lf_nearby lf_rect_index_near(const lf_rect_index *index, lf_rect rect);
bool lf_nearby_next(lf_nearby *near);
