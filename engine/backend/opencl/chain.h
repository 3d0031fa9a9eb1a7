// A plan's chain on the device: its kernels, and the buffers between its passes.
#pragma once

#include "backend/opencl/tuning.h"
#include "backend/opencl/upload.h"

// All zeros is an empty one. The commands own its kernels and buffers.
typedef struct {
    lf_commands *commands;
    const lf_plan *plan;
    const lf_tuning *tuning;
    lf_layout layout;               // of results
    cl_kernel passes[LF_MAX_STEPS]; // by their first step
    cl_kernel sum_columns, sum_rows, sum_windows, count_levels, find_otsu_level;
    cl_mem area_sums, window_sums, histogram_parts, otsu_result, spare;
    lf_table table; // as the device has it
    lf_growing_buffer table_buffer;
} lf_gpu_chain;

// Compiles. What it is given must outlive it.
bool lf_gpu_chain_init(lf_gpu_chain *chain, lf_commands *commands, const lf_plan *plan,
                       const lf_tuning *tuning, lf_error *error);
void lf_gpu_chain_free(lf_gpu_chain *chain);

bool lf_gpu_chain_set_table(lf_gpu_chain *chain, const lf_table *table, lf_error *error);

// Enqueues the passes, which work in `result`.
void lf_gpu_chain_run(lf_gpu_chain *chain, const lf_upload *source, cl_mem result);
