// The stages of an FFT and a bound on its error, for the CPU and for devices.
//
// A tile is complex: two pieces of the picture go in as its real and imaginary parts, and since
// patterns are real, their correlations come out apart. Forward transforms leave their output in
// digit-reversed order and inverse ones expect it so; nothing is ever reordered.
#pragma once

#include "core/memory.h"
#include "frame/rect.h"

enum { LF_MOST_FFT_STAGES = 16 };

typedef struct {
    int radix, length;     // the stage splits blocks of `length` elements into `radix` parts
    const float *twiddles; // for each butterfly, radix - 1 pairs of cosine and sine
} lf_fft_stage;

typedef struct {
    int length, stage_count;
    lf_fft_stage stages[LF_MOST_FFT_STAGES];
    float *twiddles; // of all stages; room for `length` pairs
    int roundings;   // a bound on its relative error, in units of half a float's last place
} lf_fft;

// The usual one for the powers of two. With 4, only the last stage may have 8.
typedef enum { LF_FFT_RADIX_4 = 4, LF_FFT_RADIX_8 = 8 } lf_fft_radix;

// The work for each element, in radix-4 stages; 0 if the length has a prime factor above 5.
double lf_fft_cost(int length);

// The first multiple from `least` on that has a cost.
int lf_fft_length_from(int least, int multiple);

bool lf_fft_init(lf_fft *fft, int length, lf_fft_radix usual, lf_error *error);
void lf_fft_free(lf_fft *fft);

// A bound on the rounding error of any value of a correlation, from the sums of squares of the tile
// and of the weights. docs/internals.md derives it.
double lf_correlation_error(const lf_fft *across, const lf_fft *down, double tile_energy,
                            double weight_energy);

// The positions that a tile owns. It can score their neighbours too.
static inline lf_size lf_tile_step(lf_size tile, lf_size largest_pattern)
{
    return (lf_size){tile.width - largest_pattern.width - 1,
                     tile.height - largest_pattern.height - 1};
}

static inline int lf_tiles_for(lf_size positions, lf_size step)
{
    return lf_divide_up(positions.width, step.width) * lf_divide_up(positions.height, step.height);
}

// Where the tile that owns these positions lies in an area.
static inline lf_rect lf_tile_around(lf_rect patch, lf_size tile, lf_size area)
{
    return lf_rect_intersect(
        (lf_rect){FFMAX(patch.x - 1, 0), FFMAX(patch.y - 1, 0), tile.width, tile.height},
        (lf_rect){0, 0, area.width, area.height});
}
