// A plan's chain on the device: its kernels, and the buffers between its passes.
#pragma once

#include "device/upload.h"
#include "render/opencl/backend.h"
#include "render/opencl/device_table.h"
#include "render/pass_runner.h"

// All zeros is an empty one. The commands own its kernels and buffers.
typedef struct {
    lf_commands *commands;
    const lf_filter_plan *plan;
    const lf_filter_tuning *tuning;
    lf_layout layout; // of results
    lf_passes passes;
    cl_kernel *kernels; // one for each
    cl_kernel sum_columns, sum_rows, sum_windows, count_levels, find_otsu_level;
    cl_mem area_sums, window_sums, histogram_parts, otsu_result;
    AVBufferPool *frames;
    lf_device_table table;
} lf_gpu_chain;

// Compiles. What it is given must outlive it.
bool lf_gpu_chain_init(lf_gpu_chain *chain, lf_commands *commands, const lf_filter_plan *plan,
                       const lf_filter_tuning *tuning, lf_error *error);
void lf_gpu_chain_free(lf_gpu_chain *chain);

// Whether the result may be made in any memory, since no later frame reads it.
bool lf_gpu_chain_takes_memory(const lf_gpu_chain *chain);

// Enqueues the passes. The result is a device frame, which is `memory` if that is not null.
bool lf_gpu_chain_run(lf_gpu_chain *chain, const lf_upload *source,
                      const lf_filter_request *request, cl_mem memory, lf_picture *result,
                      lf_error *error);
