// Two upper bounds on a window's score, by which an exact search skips positions (successive
// elimination). Both compare the means of blocks, and bound what the remaining detail can add.
#pragma once

#include "kernels/search/layout.h"
#include "search/pattern.h"

// A pattern split into the means of a grid of blocks and a residue. By Cauchy-Schwarz, its residue
// and a window's add at most the product of their norms to the covariance.
typedef struct {
    // Row by row. Block i of a side ends at (i + 1) * length / BOUND_BLOCKS.
    struct {
        float mean; // minus the pattern's mean
        float reciprocal_area;
    } blocks[BOUND_BLOCKS * BOUND_BLOCKS];
    double residue_norm;
    double margin; // for the rounding of a covariance of block means, summed in floats
} lf_blocks;

// A transparent pattern cannot be split, and a small one is faster to score than to bound.
static inline bool lf_blocks_suit(const lf_pattern *pattern)
{
    return !pattern->mask && pattern->count >= 400;
}

lf_blocks lf_blocks_of(const lf_pattern *pattern);

// A pattern as it appears in a picture that is reduced to the means of squares of 2^shift pixels.
// A window at x contains whole squares from (x >> shift) + 1 on. Their means depend on the window's
// phase, its offset from the grid of squares, so the reduced pattern is the average of all phases.
typedef struct {
    lf_pattern pattern; // empty if it would be too small or flat
    int shift;
    // In the worst phase:
    double share;    // of the pattern's energy that the squares' means keep
    double angle;    // between those means and the reduced pattern, as centred vectors
    double distance; // between the same two, in gray levels
} lf_reduction;

// Free its pattern after a failure too.
bool lf_reduce(lf_reduction *reduction, const lf_pattern *pattern, int shift, lf_error *error);

// A necessary condition: if a window reaches `min_score`, the means of its squares meet these
// limits against the reduced pattern.
typedef struct {
    double min_score;  // for ncc; 0 or less if there is no useful bound
    double min_energy; // for ncc
    double distance;   // for ssd, at most
} lf_implication;

lf_implication lf_reduction_implies(const lf_reduction *reduction, const lf_pattern *pattern,
                                    lf_method method, double min_score);
