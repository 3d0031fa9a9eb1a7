// The score of shape-based matching. An edge's direction is a doubled-angle vector: the cosine and
// sine of twice the gradient's angle, so polarity is ignored. It is shorter where the edge is
// faint. A position's total is the sum of the dot products of a pattern's directions and the
// picture's.
#pragma once

#include "core/memory.h"
#include "frame/rect.h"
#include "kernels/search/edge_layout.h"

// Vector loops may read this many pixels past the end of a plane.
enum { LF_EDGE_SHIFTS = 7, LF_DIRECTION_SLACK = 64 };

typedef struct {
    uint8_t *pairs;
    int stride; // in pairs
    lf_size size;
} lf_direction_plane;

static inline uint8_t *lf_direction_at(const lf_direction_plane *plane, int x, int y)
{
    return &plane->pairs[2 * ((ptrdiff_t)y * plane->stride + x)];
}

typedef LF_LIST(edge_place) lf_edge_places;

// The total of a perfect match, whose edges are all strong and parallel to the pattern's.
double lf_best_edge_total(const edge_pattern *pattern);

// Thresholds for rejecting a position early, after each batch of edges. A pattern is a random
// sample of `population` edges, and a position where those reach `share` of their best nearly
// always passes.
edge_test lf_edge_test_of(const edge_pattern *pattern, int population, double share);

// Sorts the places, and keeps the local maxima among 3x3 neighbours. The earlier one wins a tie.
bool lf_keep_edge_peaks(lf_edge_places *places, lf_error *error);
