#include "search/cpu/integral.h"

#include "core/memory.h"

bool lf_integral_build(lf_integral *integral, const lf_cpu_functions *functions,
                       const uint8_t *levels, ptrdiff_t stride, lf_size size, lf_error *error)
{
    const size_t length = (size_t)lf_round_up(size.width + 1, 16) + 16;
    const size_t plane = length * ((size_t)size.height + 1);
    uint32_t *sums = lf_scratch_fit(&integral->block, 2 * plane * sizeof *sums, error);
    if (!sums)
        return false;
    *integral = (lf_integral){sums, sums + plane, (ptrdiff_t)length, integral->block};
    functions->sum->integrate(integral, levels, stride, size);
    return true;
}

void lf_integral_free(lf_integral *integral)
{
    free(integral->block.data);
    *integral = (lf_integral){0};
}

static int32_t between_corners(const uint32_t *top, const uint32_t *bottom, int width)
{
    return (int32_t)(top[0] - top[width] - bottom[0] + bottom[width]);
}

lf_sums lf_integral_sums(const lf_integral *integral, lf_rect rect)
{
    const int band = lf_rect_area(rect) > LF_INTEGRAL_PIXELS ? LF_INTEGRAL_PIXELS / rect.w : rect.h;
    int64_t sum = 0, squares = 0;
    for (int y = 0; y < rect.h; y += band) {
        const ptrdiff_t top = (rect.y + y) * integral->stride + rect.x,
                        bottom = top + FFMIN(band, rect.h - y) * integral->stride;
        sum += between_corners(&integral->sums[top], &integral->sums[bottom], rect.w);
        squares += between_corners(&integral->squares[top], &integral->squares[bottom], rect.w);
    }
    return lf_sums_of_centred(lf_rect_area(rect), sum, squares);
}
