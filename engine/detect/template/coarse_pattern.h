// For the fast search: a pattern's stand-in in a reduced picture, and what to make of its peaks.
#pragma once

#include "search/nms.h"
#include "search/reduction.h"

typedef struct {
    int shift;         // 0 if the pattern does not survive any reduction
    double cosine;     // the least that the phase and the step in size leave of a score
    double difference; // and the most that they add to the root of the mean squared difference
} lf_coarsening;

// Replaces the pattern by its coarsest usable reduction, if it has one. `size_ratio` is the most by
// which an instance may be larger or smaller.
bool lf_coarsen(lf_pattern *pattern, double size_ratio, lf_coarsening *coarsening, lf_error *error);

// What an instance that reaches `min_score` nearly always reaches there.
double lf_coarse_limit(const lf_coarsening *coarsening, lf_method method, double min_score);

// The middle of the positions that a coarse one stands for.
static inline int lf_fine_position(int coarse, int shift)
{
    return (coarse << shift) - (1 << shift) / 2;
}
