// Raises the contrast of the face model's input on the host, by the rules of kernels/face/yunet.h.
#pragma once

#include "core/simd.h"
#include "core/workers.h"
#include "frame/rect.h"
#include "kernels/face/yunet.h"

// A task is a row of cells, counted through all pictures.
typedef struct {
    float *values;
    lf_size size;
    int columns, rows; // of cells, in a picture
    level_range *ranges;
} lf_stretching;

// All rows are measured before any is stretched.
typedef struct {
    lf_task *measure_row, *stretch_row;
} lf_contrast_functions;

LF_SIMD_TABLES(lf_contrast_functions, lf_contrast_functions)
