// Draws the rows of a view on the host. It gives the values of mean_of_box, by faster ways.
#pragma once

#include "core/simd.h"
#include "core/workers.h"
#include "frame/format.h"
#include "kernels/infer/view.h"

enum { LF_VIEW_TASK_ROWS = 16 };

typedef struct {
    const AVFrame *frame;
    view_sampling sampling;
    float *values;
    int step_right, step_down; // from a pixel's value to those of its neighbours in the view
    int channel_size;
} lf_view_drawing;

typedef struct {
    lf_task *draw_rows; // of an lf_view_drawing
} lf_view_functions;

LF_SIMD_TABLES(lf_view_functions, lf_view_functions)
