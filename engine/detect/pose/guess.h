// A pose that is worth a fit.
#pragma once

#include "core/memory.h"
#include "frame/warp.h"

typedef struct {
    int model;
    lf_warp pose;
    double promise;   // orders those of a model
    double tolerance; // in pixels: a fit from so near would end the same
} lf_guess;

typedef LF_LIST(lf_guess) lf_guesses;
