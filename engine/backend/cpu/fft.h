// The shape of a two-dimensional FFT whose lanes are neighbouring columns or rows.
//
// A tile is complex: two pieces of the picture go in as its real and imaginary parts, and since
// patterns are real, their correlations come out apart. An element is one vector of real parts
// followed by one of imaginary parts. Forward transforms leave their output in digit-reversed
// order and inverse ones expect it so; nothing is ever reordered.
#pragma once

#include "core/error.h"

typedef struct {
    int radix, length;     // the stage splits blocks of `length` elements into `radix` parts
    const float *twiddles; // for each butterfly, radix - 1 pairs of cosine and sine
} lf_fft_stage;

typedef struct {
    int length, stage_count;
    lf_fft_stage stages[16];
    float *twiddles;
    int roundings; // a bound on its relative error, in units of half a float's last place
} lf_fft;

// In memory a tile is height / lanes groups of rows, each `pitch` elements long. As a spectrum, a
// group's lanes are its rows. As a correlation, element s * lanes + r of a group is its row r of
// strip s, and the lanes are the strip's columns.
typedef struct {
    lf_fft across, down;
    int lanes, pitch;
} lf_tile_fft;

// The work for each element, in radix-4 stages; 0 if the length has a prime factor above 5.
double lf_fft_cost(int length);

// Both sides are multiples of `lanes`, and have a cost.
bool lf_tile_fft_init(lf_tile_fft *fft, int width, int height, int lanes, lf_error *error);
void lf_tile_fft_free(lf_tile_fft *fft);

// Zeroed memory for one tile.
float *lf_tile_alloc(const lf_tile_fft *fft, lf_error *error);

// A bound on the rounding error of any value of a correlation, from the sums of squares of the tile
// and of the weights. docs/search.md derives it.
double lf_tile_error(const lf_tile_fft *fft, double tile_energy, double weight_energy);

// The first vector of row `y` of a correlation; `half` is 0 for the real part, 1 for the imaginary.
// The row's next vector lies 2 * lanes * lanes floats further.
static inline const float *lf_tile_row(const lf_tile_fft *fft, const float *tile, int half, int y)
{
    const ptrdiff_t element = (ptrdiff_t)(y / fft->lanes) * fft->pitch + y % fft->lanes;
    return tile + (2 * element + half) * fft->lanes;
}
