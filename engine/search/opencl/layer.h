// The gray levels of the search area at one reduction, in device memory, with their integral images
// and a note of what has changed.
#pragma once

#include "search/cells.h"
#include "search/opencl/search_program.h"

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

// `changed` is null if changes are of no interest. Failures are the commands'.
void lf_gpu_layer_init(lf_gpu_layer *layer, const lf_search_program *program, int shift,
                       const lf_cells *changed);

// From the frame's luma. It also clears `counts`, a record_counts.
void lf_gpu_layer_load(lf_gpu_layer *layer, cl_mem luma, int stride, cl_mem counts);
void lf_gpu_layer_halve(lf_gpu_layer *layer, const lf_gpu_layer *finer, cl_mem counts);

void lf_gpu_layer_integrate(const lf_gpu_layer *layer);

// Call the second after the commands have been waited for.
void lf_gpu_layer_fetch_changes(const lf_gpu_layer *layer, lf_cells *changed);
void lf_gpu_layer_settle_changes(const lf_gpu_layer *layer, lf_cells *changed);
