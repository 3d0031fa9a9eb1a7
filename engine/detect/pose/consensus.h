// From pairs of like keypoints, most of them wrong, to the poses on which several agree.
#pragma once

#include "detect/pose/guess.h"

// Each is a rough pose in itself.
typedef struct {
    lf_point from, to; // as a pose takes and gives them
    double slopes[4];  // of that pose there
    double pixel;      // the size of one in the level where it was found
    double likeness;   // up to 1
} lf_pairing;

typedef LF_LIST(lf_pairing) lf_pairings;

// The pairings are by level. Appends guesses for the model: all that many agree on, and up to
// `most` others.
bool lf_find_consensus(const lf_pairings *pairings, lf_size area, int model, int most,
                       lf_guesses *guesses, lf_error *error);
