// Two tiles on their way through the FFT, the products with some patterns' spectra, and the scan.
#pragma once

#include "search/cpu/layer.h"
#include "search/cpu/tiling.h"
#include "search/cpu/workspace.h"

typedef struct {
    const lf_sought *sought;
    const float *spectrum, *mask_spectrum;
    const lf_cells *cells; // of its positions that are wanted
} lf_tile_member;

typedef struct {
    const lf_workspace *workspace;
    const lf_tile_fft *fft;
    const lf_plane *plane;
    ptrdiff_t stride; // of a tile's levels, in bytes
    lf_method method;
    lf_tile_member members[LF_MOST_MEMBERS];
    int member_count;
    const lf_rects *patches; // of positions; each two make a pair
    lf_schedule schedule;
} lf_tile_job;

// Appends what it finds to the threads' peaks. Fails only for want of memory.
bool lf_tile_job_run(const lf_tile_job *job);

// The spectrum of gain * (values - offset) over the pattern's opaque pixels, scaled for the way
// back.
void lf_transform_pattern(float *spectrum, const lf_tile_job *job, int thread,
                          const lf_pattern *pattern, const uint8_t *values, double offset,
                          double gain);
