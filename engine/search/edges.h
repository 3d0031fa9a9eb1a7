// The search by directions of edges. A direction is the cosine and the sine of twice the gradient's
// angle, so that it is the same whichever side is lighter, and is shorter where the edge is faint.
// A place's total adds up the products of a pattern's directions and the picture's.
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

// The total of a place whose edges are all strong and the same as the pattern's.
double lf_best_edge_total(const edge_pattern *pattern);

// What a place nearly always passes if all the `population` edges, from which the pattern's were
// drawn, reach that share of their best total there.
edge_test lf_edge_test_of(const edge_pattern *pattern, int population, double share);

// Sorts them, and drops those that a neighbour beats, or that equal an earlier neighbour.
bool lf_keep_edge_peaks(lf_edge_places *places, lf_error *error);
