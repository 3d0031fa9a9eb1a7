// Two tiles on their way through the FFT, the products with some patterns' spectra, and the scan.
#pragma once

#include "search/cpu/layer.h"
#include "search/cpu/scan.h"
#include "search/families.h"

// The last three are used only for patterns with transparency.
typedef enum {
    LF_TILE_SPECTRUM,
    LF_TILE_COVARIANCES,
    LF_TILE_SQUARE_SPECTRUM,
    LF_TILE_SUMS,
    LF_TILE_SQUARES,
    LF_TILE_KINDS
} lf_tile_kind;

// One thread's memory.
typedef struct {
    uint8_t *levels[2];
    float *tiles[LF_TILE_KINDS], *strip;
    double *strip_energies; // for each strip: of its levels, then of their squares
    lf_scanner *scanner;
    lf_peaks peaks[LF_MOST_MEMBERS];
    lf_scratch_block block; // that holds the arrays
} lf_scratch;

// The memory that all parts of one searcher share, since they run one after another.
typedef struct {
    const lf_search_functions *functions;
    lf_workers *workers;
    lf_scratch *scratches;
    int widest;
    size_t spectrum_bytes; // of all the patterns' spectra that are kept
} lf_workspace;

// Free it after a failure too.
bool lf_workspace_init(lf_workspace *workspace, const lf_search_functions *functions,
                       lf_workers *workers, lf_error *error);
void lf_workspace_free(lf_workspace *workspace);

// Lays every thread's arrays out for such tiles, with rows of levels `stride` bytes apart.
bool lf_workspace_fit(lf_workspace *workspace, const lf_tile_fft *fft, ptrdiff_t stride,
                      lf_error *error);

// How the threads share the work.
typedef struct {
    bool together; // all work on one pair of tiles, instead of each on its own
    int groups;    // or else, into which a pair's patterns are split
    double cost;   // until all are done
} lf_schedule;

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

// The spectrum of gain * (values - offset) over the pattern's opaque pixels, scaled so that the
// inverse transform needs no division.
void lf_transform_pattern(float *spectrum, const lf_tile_job *job, int thread,
                          const lf_pattern *pattern, const uint8_t *values, double offset,
                          double gain);
