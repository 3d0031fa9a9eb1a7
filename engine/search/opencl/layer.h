// What the direct search and the search by FFT share on a device: the kernels, the gray levels that
// they read, and the list of possible peaks that they write.
#pragma once

#include "kernels/search/layout.h"
#include "search/cells.h"
#include "search/opencl/searcher.h"

#include "kernels/search/tables.h"

// The kernels in kernels/search, built for one device and one form of the correlation.
typedef struct {
    lf_commands *commands;
    const lf_search_plan *plan;
    const lf_search_tuning *tuning;
    const lf_correlator *correlator;
    int scan_group, bound_lanes;
    cl_kernel halve, gray_levels, integrate_bands, integrate_rows;
    cl_kernel bound, correlate, find_peaks;
    cl_kernel forward_rows, forward_columns, inverse_columns, inverse_rows, sift_tiles,
        sum_products;
} lf_search_program;

// The caller frees it with av_free.
char *lf_search_source(void);

bool lf_search_program_build(lf_search_program *program, lf_commands *commands,
                             const lf_search_plan *plan, const lf_search_tuning *tuning,
                             lf_error *error);

// What peaks.cl compares with, for that score.
double lf_key_limit(lf_method method, const lf_pattern *pattern, double min_score);

// The most products of bytes whose sum always fits in 32 bits.
enum { LF_PRODUCTS_PER_WORD = UINT32_MAX / (255 * 255) };

typedef LF_LIST(cl_int4) lf_pieces;

// Covers the opaque part with rectangles, each small enough for its squares to fit in 32 bits. A
// piece is the offsets of its corners in integral images of that pitch.
bool lf_add_pieces(lf_pieces *pieces, const lf_pattern *pattern, int pitch, lf_error *error);

// The gray levels of the search area at one reduction, with their integral images and a note of
// what has changed.
typedef struct {
    const lf_search_program *program;
    lf_size size;
    int pitch; // of all arrays with a value for each pixel
    size_t pixels;
    cl_mem halved; // the finer layer's levels; null in the first
    cl_mem levels, sum_integral, square_integral;
    cl_mem band_sums, band_squares, sums_above, squares_above;
    cl_mem stamps; // for each cell, of the last picture that changed it; null if nothing is reused
    uint8_t stamp;
} lf_gpu_layer;

// `changed` is null if changes are of no interest. A failure is noted in the commands.
void lf_gpu_layer_init(lf_gpu_layer *layer, const lf_search_program *program, int shift,
                       const lf_cells *changed);

// From the frame's luma. It also clears `counts`, a record_counts.
void lf_gpu_layer_load(lf_gpu_layer *layer, cl_mem luma, int stride, cl_mem counts);
void lf_gpu_layer_halve(lf_gpu_layer *layer, const lf_gpu_layer *finer, cl_mem counts);

void lf_gpu_layer_integrate(const lf_gpu_layer *layer);

// The first starts reading the stamps. After a wait, the second turns them into flags.
void lf_gpu_layer_fetch_changes(const lf_gpu_layer *layer, lf_cells *changed);
void lf_gpu_layer_settle_changes(const lf_gpu_layer *layer, lf_cells *changed);

// The list of possible peaks that the kernels fill, and the host then scores.
typedef struct {
    lf_commands *commands;
    lf_growing_buffer device;
    AVBufferRef *host;
    size_t expected, fetched; // so that one read usually brings them all
} lf_records;

// Free it after a failure too.
bool lf_records_init(lf_records *records, lf_commands *commands, lf_error *error);
void lf_records_free(lf_records *records);

#define LF_RECORD_ARGUMENTS(list) \
    LF_MEMORY((list)->device.memory), LF_INT((cl_int)((list)->device.size / sizeof(record)))

// Starts reading the list. Wait for the commands before calling the functions below.
void lf_records_fetch(lf_records *records);

static inline record_counts lf_records_counts(const lf_records *records)
{
    return *(const record_counts *)records->host->data;
}

static inline bool lf_records_overflowed(const lf_records *records)
{
    return lf_records_counts(records).records >= records->device.size / sizeof(record);
}

// For another try; with `grows`, there is then room for as many as there were.
bool lf_records_clear(lf_records *records, bool grows, lf_error *error);

// Appends the true peaks.
bool lf_records_judge(lf_records *records, const lf_search_plan *plan, const double *min_scores,
                      lf_peaks *peaks, lf_error *error);
