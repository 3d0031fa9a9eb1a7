// Turns a tile's approximate correlation into exact peaks. A vector test sieves out nearly all
// positions; the rest get a range for their score, and only those that might be peaks, with the
// neighbours too close to call, are summed again in integers.
#pragma once

#include "backend/cpu/functions.h"
#include "search/hits.h"

// A pattern with what the search derives from it, for one tile shape.
typedef struct {
    const lf_pattern *pattern;
    lf_weights weights;
    float *spectrum, *mask_spectrum;
    double energy;
} lf_sought;

typedef struct {
    const lf_cpu_functions *functions;
    const lf_tile_fft *fft;
    const lf_sought *sought;
    lf_method method;
    double min_score;
    const uint8_t *levels; // of this half of the tile
    ptrdiff_t stride;
    const float *covariances, *sums, *squares;        // tiles; the last two only with a mask
    double covariance_error, sum_error, square_error; // of those tiles' values
    int half;
    lf_rect scored, owned;
    int x, y; // of the tile in the region
} lf_scan_job;

// Scratch memory for one thread.
typedef struct lf_scanner lf_scanner;

lf_scanner *lf_scanner_create(int tile_width, lf_error *error);
void lf_scanner_destroy(lf_scanner **scanner);

// Appends the peaks among the owned positions. Fails only for want of memory.
bool lf_scan(lf_scanner *scanner, const lf_scan_job *job, lf_peaks *peaks);
