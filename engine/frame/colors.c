#include "frame/colors.h"

#include <string.h>

static void deep_gray_levels(uint8_t *restrict levels, const uint16_t *restrict luma, int count,
                             const lf_format *format)
{
    // Half a unit keeps the quotient clear of whole numbers, so rounding cannot cross one.
    const int black = format->black, range = format->white - black;
    const double reciprocal = 1.0 / (2 * range);
    for (int x = 0; x < count; x++) {
        const int above_black = FFMIN(FFMAX(luma[x] - black, 0), range);
        levels[x] = (uint8_t)(int)((above_black * 510 + range + 0.5) * reciprocal);
    }
}

void lf_read_gray_levels(lf_simd simd, uint8_t *levels, ptrdiff_t stride, const AVFrame *frame,
                         const lf_format *format, lf_rect area)
{
    for (int y = area.y; y < area.y + area.h; y++, levels += stride) {
        const void *luma = lf_sample_address(frame, format, 0, area.x, y);
        if (format->sample_size == 2)
            deep_gray_levels(levels, luma, area.w, format);
        else if (format->full_range)
            memcpy(levels, luma, (size_t)area.w);
        else
            lf_color_functions_get(simd)->expand_range(levels, luma, area.w);
    }
}
