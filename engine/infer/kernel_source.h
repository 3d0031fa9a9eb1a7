// Writes the OpenCL source of a network's kernels, in terms of kernels/infer/layers.cl. Numbers of
// channels and windows are part of the text. Rows, columns and pictures are arguments, so that one
// program serves inputs of all sizes.
#pragma once

#include "infer/fusion.h"

#include <libavutil/bprint.h>

enum { LF_NUMBERS_IN_VECTOR = 16, LF_MOST_VECTORS = 11 };

// After its output, a kernel takes the data of these layers, and then these numbers as int16.
typedef struct {
    int layers[LF_MOST_KERNEL_OPERANDS], layer_count;
    cl_int numbers[LF_MOST_VECTORS * LF_NUMBERS_IN_VECTOR];
    int number_count;
} lf_kernel_arguments;

// The work items of a pooling kernel's group. The portable form can do with fewer.
static inline int lf_pooling_items(const lf_network_tuning *tuning)
{
    return tuning->uses_matrix ? 1024 : LF_MOST_POOLED_CHANNELS / LF_CHUNK;
}

// The text depends only on what the kernel does, so equal kernels have equal texts. The caller
// frees it with av_free.
char *lf_kernel_source(const lf_net_layers *layers, const lf_fusion *fusion,
                       const lf_network_tuning *tuning, int root, lf_kernel_arguments *arguments,
                       lf_error *error);

// The source that lets NVIDIA's GPUs use their matrix instructions.
const char *lf_nvidia_matrix_source(void);

// Starts a program. `matrix_source` is null for the portable form.
void lf_program_source_begin(AVBPrint *program, const char *matrix_source, bool unrolls);

// Appends a kernel, which is named run_NUMBER.
void lf_program_source_add(AVBPrint *program, const char *kernel, int number);
