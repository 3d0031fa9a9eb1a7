// The forms of kernels/search/correlate.cl, and how each wants a pattern laid out.
#pragma once

#include "device/commands.h"
#include "search/pattern.h"

typedef struct {
    const char *name;
    const char *options;   // for the compiler
    const char *extension; // a sign that it is worth trying; null for any device
    lf_correlate_limit level;
    lf_extent cell;  // of positions,
    int cell_items;  // and the work items that share it
    bool uses_bound; // the matrix instruction is faster than the bound that could spare it
    // Roughly: how many times as fast as floats it is, and what the rest of the search costs at
    // each position, counted in its products.
    int speed, position_cost;
    // How many steps cover a row of this width, and the 16-byte units that `rows` rows then take.
    int (*steps)(int width);
    int (*units)(int steps, int rows);
    void (*lay_out)(uint8_t *units, const lf_pattern *pattern, int first_row, int rows);
} lf_correlator;

// Fastest first; null past the end.
const lf_correlator *lf_correlator_at(int index);

// The one that every device can run.
int lf_portable_correlator(void);
