// Compiles the built-in filters as C, for the type `sample` that the includer defines.
#pragma once

#include "filter/filter.h"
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
};

// A single call left in a filter's loop would keep it from being vectorised.
#define inline __attribute__((always_inline)) inline
#include "kernels/pixel.h"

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

// The top left pixel of `input`, which may be null for a filter that reads no neighbours.
static inline place place_in(const lf_format *format, const AVFrame *input)
{
    place at = {.width = format->width,
                .height = format->height,
                .shift_x = format->shift_x,
                .shift_y = format->shift_y,
                .levels = {format->black, format->white, format->neutral},
                .input.planes = format->planes};
    for (int plane = 0; input && plane < 3; plane++) {
        at.input.data[plane] = input->data[plane];
        at.input.stride[plane] = input->linesize[plane];
    }
    return at;
}
