// Turns the text detector's map of probabilities into the boxes of lines.
#pragma once

#include "detect/page.h"

typedef LF_LIST(lf_line_box) lf_line_boxes;

// Each pixel says, from 0 to 255, how surely it lies in the core of a line.
typedef struct {
    uint8_t *levels; // in rows without padding
    lf_size size;
    lf_point origin; // in the frame
    int step;        // pixels of the frame for each of its own
} lf_text_map;

// Appends a box for each connected component, and clears the map as it goes. A box reads from left
// to right, or from top to bottom if it is upright.
bool lf_boxes_of_map(const lf_text_map *map, lf_line_boxes *boxes, lf_error *error);
