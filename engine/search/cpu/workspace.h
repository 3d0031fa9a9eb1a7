// The memory that all searches of one backend share, since they run one after another.
#pragma once

#include "core/workers.h"
#include "search/cpu/scan.h"
#include "search/families.h"

// Those from the first of a mask on are touched only for transparent patterns.
typedef enum {
    LF_TILE_SPECTRUM,
    LF_TILE_COVARIANCES,
    LF_TILE_SQUARE_SPECTRUM,
    LF_TILE_SUMS,
    LF_TILE_SQUARES,
    LF_TILE_KINDS
} lf_tile_kind;

// Of one thread.
typedef struct {
    uint8_t *levels[2];
    float *tiles[LF_TILE_KINDS], *strip;
    double *strip_energies; // for each strip: of its levels, then of their squares
    lf_scanner *scanner;
    lf_peaks peaks[LF_MOST_MEMBERS];
    lf_scratch_block block; // that holds the arrays
} lf_scratch;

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
