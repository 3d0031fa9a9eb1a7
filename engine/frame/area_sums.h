// Summed-area tables of a frame, as kernels/pixel.h reads them: for each plane, height + 1 rows of
// width + 1 totals, wrapping at 32 bits.
#pragma once

#include "frame/format.h"

static inline size_t lf_area_sums_count(const lf_format *format)
{
    return (size_t)format->planes * (size_t)(format->width + 1) * (size_t)(format->height + 1);
}

// Fills the part of one plane's table that `bounds` needs, counting from that rectangle's corner.
void lf_area_sums_fill(uint32_t *sums, const AVFrame *frame, const lf_format *format, int plane,
                       lf_rect bounds);
