// A pattern as the means of a grid of blocks and a residue. With a window split in the same way,
// the residues add no more to the covariance than the product of their norms.
#pragma once

#include "kernels/search/layout.h"
#include "search/pattern.h"

typedef struct {
    // Row by row. Block i of a side ends at (i + 1) * length / BOUND_BLOCKS.
    struct {
        float mean; // less the pattern's
        float reciprocal_area;
    } blocks[BOUND_BLOCKS * BOUND_BLOCKS];
    double residue_norm;
    double margin; // for the rounding of a covariance of block means, summed in floats
} lf_blocks;

// A transparent pattern cannot be split, and a small one is scored sooner than bounded.
static inline bool lf_blocks_suit(const lf_pattern *pattern)
{
    return !pattern->mask && pattern->count >= 400;
}

lf_blocks lf_blocks_of(const lf_pattern *pattern);
