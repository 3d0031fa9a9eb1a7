// The inner loops of the filters, which simd/ has for each instruction set.
#pragma once

#include "core/memory.h"
#include "core/simd.h"
#include "frame/format.h"

// One filter over a rectangle whose top left corner is on the chroma grid. `source` and `target`
// may be the same frame.
typedef struct {
    const lf_format *format;
    const AVFrame *source, *target;
    const AVFrame *input; // of the pass, for the neighbours
    const AVFrame *last_input, *last_output;
    int stage;
    const int *table, *record;
    const uint8_t *asset;
    const int *box; // as a span holds it, or null
    const uint32_t *area_sums;
    const uint32_t *window_sums; // from row `window_top` on, as wide as the frame
    int window_top, otsu_level;
    lf_rect area;
} lf_filter_job;

// The sums of the square windows along one row after another. Both arrays have LF_WINDOW_SLACK
// more values than the frame is wide.
enum { LF_WINDOW_SLACK = 256 };
typedef struct {
    const lf_format *format;
    const AVFrame *input;
    int radius;
    uint32_t *columns, *totals;
} lf_window_job;

// The loops for one sample size.
typedef struct {
    void (*const *filters)(const lf_filter_job *job); // by the filter's index
    // `follows` says that the last call with these arrays was for the row above.
    void (*sum_windows)(const lf_window_job *job, int y, bool follows, uint32_t *sums);
} lf_sample_functions;

LF_SIMD_TABLES(lf_sample_functions, lf_byte_samples)
LF_SIMD_TABLES(lf_sample_functions, lf_deep_samples)
