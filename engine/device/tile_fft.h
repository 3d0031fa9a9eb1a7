// The shape of a two-dimensional FFT whose lanes are neighbouring columns or rows. An element is
// one vector of real parts followed by one of imaginary parts.
#pragma once

#include "search/fft.h"

// In memory a tile is height / lanes groups of rows, each `pitch` elements long. As a spectrum, a
// group's lanes are its rows. As a correlation, element s * lanes + r of a group is its row r of
// strip s, and the lanes are the strip's columns.
typedef struct {
    lf_fft across, down;
    int lanes, pitch;
} lf_tile_fft;

// Both sides are multiples of `lanes`, and have a cost. Free it after a failure too.
static inline bool lf_tile_fft_init(lf_tile_fft *fft, lf_size tile, int lanes, lf_error *error)
{
    // The extra element keeps the groups from falling into the same cache sets.
    *fft = (lf_tile_fft){.lanes = lanes, .pitch = tile.width + 1};
    return lf_fft_init(&fft->across, tile.width, LF_FFT_RADIX_4, error) &&
           lf_fft_init(&fft->down, tile.height, LF_FFT_RADIX_4, error);
}

static inline void lf_tile_fft_free(lf_tile_fft *fft)
{
    lf_fft_free(&fft->across);
    lf_fft_free(&fft->down);
}

static inline size_t lf_tile_bytes(const lf_tile_fft *fft)
{
    return (size_t)fft->pitch * (size_t)fft->down.length * 2 * sizeof(float);
}

// The vector at column `x`, a multiple of the lanes, in row `y` of a correlation; `half` is 0 for
// the real part, 1 for the imaginary. The row's next vector lies 2 * lanes * lanes floats further.
static inline const float *lf_tile_row(const lf_tile_fft *fft, const float *tile, int half, int x,
                                       int y)
{
    const ptrdiff_t element = (ptrdiff_t)(y / fft->lanes) * fft->pitch + x + y % fft->lanes;
    return tile + (2 * element + half) * fft->lanes;
}
