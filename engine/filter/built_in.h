// Compiles the built-in filters as C, for the type `sample` that the includer defines.
#pragma once

#include "filter/filter.h"
#include "kernels/matte_layout.h"
#include "kernels/table.h"

#include <string.h>
#include <tgmath.h> // OpenCL's functions too go by the type of their arguments

#undef I

enum {
    PER_PIXEL = 0,
    DISCARDS_CHROMA = LF_DISCARDS_CHROMA,
    KEEPS_CHROMA = LF_KEEPS_CHROMA,
    KEEPS_LUMA = LF_KEEPS_LUMA,
    TABULATED = LF_TABULATED,
    OUTLINES = LF_OUTLINES,
    HIDES = LF_HIDES,
    READS_AREA = LF_READS_AREA,
    READS_NEIGHBOURS = LF_READS_NEIGHBOURS,
    READS_WINDOW = LF_READS_WINDOW,
    READS_HISTOGRAM = LF_READS_HISTOGRAM,
    READS_LAST_INPUT = LF_READS_LAST_INPUT,
    READS_LAST_OUTPUT = LF_READS_LAST_OUTPUT,
    COVERS = LF_COVERS,
    MOVES = LF_MOVES,
    PLACED = LF_PLACED,
    WEIGHTED = LF_WEIGHTED,
    MIXES_PLANES = LF_MIXES_PLANES,
    OWN_LOOP = LF_OWN_LOOP,
    FILLS_IN = LF_FILLS_IN,
    BLENDS = LF_BLENDS,
    CLEARS = LF_CLEARS,
    CONCEALS = LF_CONCEALS,
};
#define PASSES LF_STAGES

// A single call left in a filter's loop would keep it from being vectorised.
#define inline __attribute__((always_inline)) inline
#include "kernels/pixel.h"

#include "kernels/conceal.h"
#include "kernels/cube.h"
#include "kernels/geometry.h"

#include "kernels/helpers.h"

#include "kernels/matte.h"

#include "kernels/filters/all.h"
#undef inline

typedef pixel filter_call(pixel p, const int *arguments, place at);

#define DEFINE_CALL(name, typed)                                                               \
    __attribute__((always_inline)) static inline pixel call_##name(pixel p, const int *values, \
                                                                   place at)                   \
    {                                                                                          \
        name##_arguments arguments;                                                            \
        memcpy(&arguments, values, sizeof arguments);                                          \
        return filter_##name(p, arguments, at);                                                \
    }
BUILT_IN_FILTERS(DEFINE_CALL)
#define LIST_CALL(name, typed) call_##name,

// All zeros for a null frame.
static inline frame_planes planes_in(const AVFrame *frame)
{
    frame_planes planes = {0};
    for (int plane = 0; frame && plane < 3; plane++) {
        planes.data[plane] = frame->data[plane];
        planes.stride[plane] = frame->linesize[plane];
    }
    return planes;
}

// The top left pixel of `input`, which may be null for a filter that reads no neighbours.
static inline place place_in(const lf_format *format, const AVFrame *input)
{
    return (place){.width = format->width,
                   .height = format->height,
                   .shift_x = format->shift_x,
                   .shift_y = format->shift_y,
                   .levels = {format->black, format->white, format->neutral},
                   .input = {.planes = format->planes,
                             .extra_bits = format->depth - 8,
                             .now = planes_in(input)}};
}
