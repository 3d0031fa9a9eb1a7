// A guided filter: around each cell on the mask's edge, finds the blend of Y, U and V that comes
// closest to the mask. Applied to the frame's own pixels, that puts the edge where theirs is.
#pragma once

#include "core/workers.h"
#include "filter/matte.h"

// At 8 bits.
typedef struct {
    float planes[3][LF_MATTE_CELLS];
} lf_cell_colors;

// The mask is from 0 to 1.
void lf_fit_edges(lf_matte *matte, const float *mask, const lf_cell_colors *colors,
                  lf_workers *workers);

// Each cell gets the highest value within `reach` cells across and down, which is 4 at most.
void lf_spread_maxima(uint8_t *cells, int reach);
