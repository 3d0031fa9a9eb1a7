// A pattern as it shows in a picture that is reduced to the means of squares of 2^shift pixels.
//
// A window at x holds the whole squares from (x >> shift) + 1 on, as many as the reduced pattern
// has. What they show depends on the window's phase against the squares; the reduced pattern is the
// mean of all phases.
#pragma once

#include "search/score.h"

typedef struct {
    lf_pattern pattern; // empty if nothing is left
    int shift;
    // In the worst phase:
    double share;    // of the pattern's energy, that the squares keep
    double angle;    // between them and the reduced pattern, both centred
    double distance; // between the two, in levels
} lf_reduction;

// Free its pattern after a failure too.
bool lf_reduce(lf_reduction *reduction, const lf_pattern *pattern, int shift, lf_error *error);

// What the exact means under a window meet if the window itself reaches `min_score`. docs/search.md
// derives it.
typedef struct {
    double min_score;  // for ncc; 0 or less if that says nothing
    double min_energy; // for ncc
    double distance;   // for ssd, at most
} lf_implication;

lf_implication lf_reduction_implies(const lf_reduction *reduction, const lf_pattern *pattern,
                                    lf_method method, double min_score);
