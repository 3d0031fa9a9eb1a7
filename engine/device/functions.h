// The inner loops of the CPU backend. The files in simd/ are compiled once for each instruction
// set, and the best table that the processor can run is chosen at run time.
#pragma once

#include "device/tile_fft.h"
#include "search/blocks.h"
#include "search/score.h"

typedef enum { LF_SIMD_BEST, LF_SIMD_PORTABLE, LF_SIMD_AVX2, LF_SIMD_AVX512 } lf_simd;

// One filter over a rectangle whose top left corner is on the chroma grid. `source` and `target`
// may be the same frame.
typedef struct {
    const lf_format *format;
    const AVFrame *source, *target;
    const AVFrame *input; // of the pass, for the neighbours
    const AVFrame *last_input, *last_output;
    int stage;
    const int *table, *record;
    const uint8_t *asset;
    const int *box; // as a span holds it, or null
    const uint32_t *area_sums;
    const uint32_t *window_sums; // from row `window_top` on, as wide as the frame
    int window_top, otsu_level;
    lf_rect area;
} lf_filter_job;

// The sums of the square windows along one row after another. Both arrays have LF_WINDOW_SLACK
// more values than the frame is wide.
enum { LF_WINDOW_SLACK = 256 };
typedef struct {
    const lf_format *format;
    const AVFrame *input;
    int radius;
    uint32_t *columns, *totals;
} lf_window_job;

// The loops for one sample size.
typedef struct {
    void (*const *filters)(const lf_filter_job *job); // by the filter's index
    // `follows` says that the last call with these arrays was for the row above.
    void (*sum_windows)(const lf_window_job *job, int y, bool follows, uint32_t *sums);
} lf_sample_functions;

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

// Of (level - 128) and its square, modulo 2^32. Entry (x, y) covers all that is left of and above
// it.
typedef struct {
    uint32_t *sums, *squares;
    ptrdiff_t stride;
    lf_scratch_block block; // that holds both
} lf_integral;

// The most whose sums fit 31 bits.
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

typedef struct {
    const lf_sample_functions *samples[2]; // by sample size - 1
    // Gray levels of `count` 8-bit samples in limited range.
    void (*expand_range)(uint8_t *levels, const uint8_t *luma, int count);
} lf_pixel_functions;

// A coarse sample is this many times the mean of a square of levels. A column of them must have
// squares that fit 31 bits.
enum {
    LF_COARSE_GAIN = 4,
    LF_TALLEST_COARSE = LF_INTEGRAL_PIXELS / (LF_COARSE_GAIN * LF_COARSE_GAIN)
};

typedef struct {
    int64_t sum, squares;
} lf_cell_sums;

// `above` is the first of two rows.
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
} lf_sum_functions;

// Between rows of packed 8-bit pixels and of planes in full range by BT.601. Both give the bytes
// that FFmpeg 5.1 does, so that a picture in memory has the same results as in a file.
typedef struct {
    int step; // 3 or 4
    bool is_bgr;
} lf_rgb_layout;

typedef struct {
    // Chroma may be null. Returns whether every fourth byte is 255, if there are any.
    bool (*to_yuv)(uint8_t *const planes[3], const uint8_t *pixels, int count,
                   lf_rgb_layout layout);
    void (*from_yuv)(uint8_t *pixels, const uint8_t *const planes[3], int count,
                     lf_rgb_layout layout);
} lf_rgb_functions;

typedef struct lf_pose_functions lf_pose_functions; // see pose_functions.h

typedef struct {
    const char *name;
    const lf_pixel_functions *pixel;
    const lf_level_functions *level;
    const lf_fft_functions *fft;
    const lf_sum_functions *sum;
    const lf_pose_functions *pose;
    const lf_rgb_functions *rgb;
    const lf_window_functions *window;
} lf_cpu_functions;

// The best table that is no newer than `limit`.
const lf_cpu_functions *lf_cpu_functions_get(lf_simd limit);

bool lf_weights_init(lf_weights *weights, const lf_cpu_functions *functions,
                     const lf_pattern *pattern, lf_error *error);
void lf_weights_free(lf_weights *weights);

// Writes the gray levels of `area`, which lies inside the frame.
void lf_gray_levels(const lf_cpu_functions *functions, uint8_t *levels, ptrdiff_t stride,
                    const AVFrame *frame, const lf_format *format, lf_rect area);
