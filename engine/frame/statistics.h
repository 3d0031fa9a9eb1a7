// What the CPU's filters measure in a whole frame: summed-area tables and Otsu's threshold.
#pragma once

#include "frame/format.h"

// Each plane has height + 1 rows of width + 1 totals, which wrap at 32 bits; see kernels/pixel.h.
static inline size_t lf_area_sums_count(const lf_format *format)
{
    return (size_t)format->planes * (size_t)(format->width + 1) * (size_t)(format->height + 1);
}

// Fills the part of one plane's table that `bounds` needs, counting from that rectangle's corner.
void lf_area_sums_fill(uint32_t *sums, const AVFrame *frame, const lf_format *format, int plane,
                       lf_rect bounds);

// The lowest gray level of the brighter class, from the count of each of the 256.
int lf_otsu_level(const uint32_t *counts);
