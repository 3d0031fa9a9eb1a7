// Turns a tile's approximate correlation into exact peaks. A vector test sieves out nearly all
// positions; the rest get a range for their score, and only those that might be peaks, with the
// neighbours too close to call, are summed again in integers.
#pragma once

#include "search/cpu/functions.h"
#include "search/pattern.h"

typedef struct {
    const lf_pattern *pattern;
    lf_weights weights; // not for a coarse plane
    double mean;
    double gain, energy; // the plane's, and the pattern's times that
    // What a window has to reach: the first three for ncc, the last for ssd.
    double min_score, min_energy;
    double covariance_doubt; // a rounding error, which counts in its favour
    double most_difference;
} lf_sought;

static inline lf_sought lf_sought_of(const lf_pattern *pattern, double gain)
{
    return (lf_sought){.pattern = pattern,
                       .mean = lf_pattern_mean(pattern),
                       .gain = gain,
                       .energy = gain * gain * lf_pattern_energy(pattern),
                       .min_energy = (double)pattern->count};
}

typedef struct {
    const lf_search_functions *functions;
    const lf_tile_fft *fft;
    const lf_sought *sought;
    lf_method method;
    const uint8_t *levels; // of this half of the tile
    ptrdiff_t stride;
    int shift;                                        // of their plane
    const float *covariances, *sums, *squares;        // tiles; the last two only with a mask
    double covariance_error, sum_error, square_error; // of those tiles' values
    int half;
    lf_rect scored, owned; // the first begins with a strip
    int x, y;              // of the tile in the region
} lf_scan_job;

// Scratch memory for one thread.
typedef struct lf_scanner lf_scanner;

lf_scanner *lf_scanner_create(int tile_width, lf_error *error);
void lf_scanner_destroy(lf_scanner **scanner);

// Appends the peaks among the owned positions; in a coarse plane, the column and row of each cell
// in which one passes the test. Fails only for want of memory.
bool lf_scan(lf_scanner *scanner, const lf_scan_job *job, lf_peaks *peaks);
