// The inner loops of the search, which simd/ has for each instruction set, and the data they take.
#pragma once

#include "core/simd.h"
#include "search/bounds.h"
#include "search/edges.h"
#include "search/fft.h"
#include "search/pattern.h"

// A pattern laid out for the exact sums: rows of `stride` values, with zeros as padding and where
// it is transparent. They are int16_t, or int8_t with 128 taken off the levels.
typedef struct {
    void *levels;
    void *mask; // -1 where opaque
    int stride, height;
    int mask_stride; // 0 if all rows are alike
} lf_weights;

typedef struct {
    bool takes_bytes;
    // For a pattern without transparency, and a window whose levels have that sum.
    int64_t (*products)(const uint8_t *window, ptrdiff_t stride, const lf_weights *weights,
                        int64_t sum);
    lf_sums (*sums)(const uint8_t *window, ptrdiff_t stride, const lf_weights *weights);
} lf_window_functions;

// Integral images of (level - 128) and of its square, modulo 2^32. Entry (x, y) covers all that is
// left of and above it.
typedef struct {
    uint32_t *sums, *squares;
    ptrdiff_t stride;
    lf_scratch_block block; // that holds both
} lf_integral;

// The most pixels whose sums fit 31 bits.
enum { LF_INTEGRAL_PIXELS = INT32_MAX / (128 * 128) };

// A test that every position with the wanted score passes, whatever the rounding errors. With c the
// covariance, and s and q the window's sums of (level - 128) and its square, a position passes if
//   ncc: c + slack > 0 and (c + slack)^2 >= limit * max(q * shrink - s^2 / count - offset, floor)
//   ssd: q * shrink - 2 * (c + s * mean) <= limit
typedef struct {
    lf_method method;
    float slack, limit, shrink, offset, count, floor, mean;
} lf_sieve;

// One row of positions. The three correlations are rows of tiles; the last two are null for an
// opaque pattern, whose sums come from the running totals of the columns instead.
typedef struct {
    const float *covariances, *sums, *squares;
    const uint32_t *sum_totals, *square_totals;
    int window, segment; // the pattern's width; how many columns' squares fit 31 bits
    int count;
} lf_sieve_row;

// A coarse sample is this many times the mean of a square of levels. A column of them must have
// squares that fit 31 bits.
enum {
    LF_COARSE_GAIN = 4,
    LF_TALLEST_COARSE = LF_INTEGRAL_PIXELS / (LF_COARSE_GAIN * LF_COARSE_GAIN)
};

typedef struct {
    int64_t sum, squares;
} lf_cell_sums;

// Loops over rows of gray levels. `above` is the first of two rows.
typedef struct {
    // Also sets the bits of `differences` in which the two differ.
    void (*replace)(uint8_t *levels, const uint8_t *fresh, uint8_t *differences, int count);
    // The rounded means of 2x2 levels.
    void (*halve)(uint8_t *levels, const uint8_t *above, ptrdiff_t stride, int count);
    // Coarse samples from 2x2 levels, exactly, or from as many coarse samples, rounded.
    void (*coarsen)(uint16_t *samples, const uint8_t *above, ptrdiff_t stride, int count,
                    bool is_coarse);
    // A row of cells, of CHANGE_SIDE levels a side.
    void (*sum_cells)(lf_cell_sums *cells, const uint8_t *levels, ptrdiff_t stride, int count);
} lf_level_functions;

// A two-dimensional FFT whose lanes are neighbouring columns or rows. An element is one vector of
// real parts followed by one of imaginary parts.
//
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

typedef enum { LF_LOAD_LEVELS, LF_LOAD_SQUARES, LF_LOAD_COARSE } lf_strip_kind;

typedef struct {
    int lanes;
    // Fills `strip` with (sample - centre), or its square, from `lanes` columns of two pictures.
    // Returns at least the sum of the squares of what it wrote.
    double (*load_strip)(float *strip, const uint8_t *const levels[2], const int centres[2],
                         ptrdiff_t stride, int rows, lf_strip_kind kind);
    // Transforms `strip` downwards and files it in the tile as strip number `index`.
    void (*forward_strip)(const lf_tile_fft *fft, float *strip, float *tile, int index);
    void (*forward_group)(const lf_tile_fft *fft, float *tile, int group);
    // Multiplies a group by the conjugate of `weights` and transforms it back across.
    void (*correlate_group)(const lf_tile_fft *fft, const float *tile, const float *weights,
                            float *result, int group);
    // Transforms a strip back upwards, in place, keeping `rows` rows. `strip` is scratch.
    void (*inverse_strip)(const lf_tile_fft *fft, float *strip, float *tile, int index, int rows);
} lf_fft_functions;

typedef struct {
    // Adds one row to the columns' sums of (level - 128) and its square, and removes another, if
    // that is not null.
    void (*slide_columns)(int32_t *sums, int32_t *squares, const uint8_t *entering,
                          const uint8_t *leaving, int count);
    // The same for coarse samples, about LF_COARSE_GAIN * 128.
    void (*slide_coarse_columns)(int32_t *sums, int32_t *squares, const uint8_t *entering,
                                 const uint8_t *leaving, int count);
    // totals[i] becomes the sum of the first i values, modulo 2^32. Works in whole vectors.
    void (*running_totals)(uint32_t *totals, const int32_t *values, int count);
    // Lists the positions that pass, and returns how many they are.
    int (*sieve)(const lf_sieve *sieve, const lf_sieve_row *row, int *passed);
    void (*integrate)(const lf_integral *integral, const uint8_t *levels, ptrdiff_t stride,
                      lf_size size);
    // What the scores and the covariances cannot exceed in a row of positions, in whole vectors.
    // The pattern has LF_INTEGRAL_PIXELS at most.
    void (*bound_scores)(float *scores, float *covariances, const lf_integral *integral,
                         lf_rect row, lf_method method, const lf_pattern *pattern,
                         const lf_blocks *split);
    // Appends the places in a band of rows at which the pattern passes the test.
    bool (*search_edges)(const lf_direction_plane *plane, const edge_pattern *pattern, int index,
                         const edge_test *test, int top, int bottom, lf_edge_places *places,
                         lf_error *error);
} lf_sum_functions;

typedef struct {
    lf_simd simd;
    const lf_level_functions *level;
    const lf_fft_functions *fft;
    const lf_sum_functions *sum;
    const lf_window_functions *window;
} lf_search_functions;

// The best table that is no newer than `limit`.
const lf_search_functions *lf_search_functions_get(lf_simd limit);

// Free it after a failure too.
bool lf_weights_init(lf_weights *weights, const lf_search_functions *functions,
                     const lf_pattern *pattern, lf_error *error);
void lf_weights_free(lf_weights *weights);

// Rows of `levels` can be read LF_ROW_SLACK past their end. `integral` is empty or an earlier one.
bool lf_integral_build(lf_integral *integral, const lf_search_functions *functions,
                       const uint8_t *levels, ptrdiff_t stride, lf_size size, lf_error *error);
void lf_integral_free(lf_integral *integral);

// It leaves the products at zero.
lf_sums lf_integral_sums(const lf_integral *integral, lf_rect rect);
