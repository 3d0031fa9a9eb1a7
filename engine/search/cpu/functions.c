#include "search/cpu/functions.h"

#define DEFINE_TABLE(name, isa, simd)                                                      \
    extern const lf_level_functions lf_level_##isa;                                        \
    extern const lf_fft_functions lf_fft_##isa;                                            \
    extern const lf_sum_functions lf_sum_##isa;                                            \
    extern const lf_window_functions lf_window_##name;                                     \
    static const lf_search_functions table_##name = {simd, &lf_level_##isa, &lf_fft_##isa, \
                                                     &lf_sum_##isa, &lf_window_##name}

DEFINE_TABLE(portable, portable, LF_SIMD_PORTABLE);
#ifdef __x86_64__
DEFINE_TABLE(avx2, avx2, LF_SIMD_AVX2);
DEFINE_TABLE(avx512, avx512, LF_SIMD_AVX512);
DEFINE_TABLE(vnni, avx512, LF_SIMD_AVX512);
#endif

const lf_search_functions *lf_search_functions_get(lf_simd limit)
{
    const lf_simd simd = lf_simd_choose(limit);
#ifdef __x86_64__
    if (simd == LF_SIMD_AVX512 && __builtin_cpu_supports("avx512vnni"))
        return &table_vnni;
#endif
    return LF_SIMD_PICK(table, simd);
}

// (level - offset) where it is opaque. Null stands for levels of 0, or a mask of all.
static void lay_out_row(void *row, bool as_bytes, const uint8_t *restrict levels, int offset,
                        const uint8_t *restrict mask, int width)
{
    int8_t *restrict bytes = row;
    int16_t *restrict words = row;
    for (int x = 0; x < width; x++) {
        const int value = ((levels ? levels[x] : 0) - offset) * (mask ? mask[x] : 1);
        if (as_bytes)
            bytes[x] = (int8_t)value;
        else
            words[x] = (int16_t)value;
    }
}

bool lf_weights_init(lf_weights *weights, const lf_search_functions *functions,
                     const lf_pattern *pattern, lf_error *error)
{
    const bool as_bytes = functions->window->takes_bytes;
    const int width = pattern->width, stride = lf_round_up(width, LF_ROW_SLACK);
    const int mask_rows = pattern->mask ? pattern->height : 1;
    const size_t row_size = (size_t)stride * (as_bytes ? sizeof(int8_t) : sizeof(int16_t));
    *weights = (lf_weights){.levels = lf_alloc((size_t)pattern->height, row_size, error),
                            .mask = lf_alloc((size_t)mask_rows, row_size, error),
                            .stride = stride,
                            .height = pattern->height,
                            .mask_stride = pattern->mask ? stride : 0};
    if (!weights->levels || !weights->mask)
        return false;
    for (int y = 0; y < pattern->height; y++) {
        const size_t first = (size_t)y * (size_t)width, start = (size_t)y * row_size;
        const uint8_t *mask = pattern->mask ? &pattern->mask[first] : NULL;
        lay_out_row((char *)weights->levels + start, as_bytes, &pattern->levels[first],
                    as_bytes ? 128 : 0, mask, width);
        if (y < mask_rows)
            lay_out_row((char *)weights->mask + start, as_bytes, NULL, 1, mask, width);
    }
    return true;
}

void lf_weights_free(lf_weights *weights)
{
    free(weights->levels);
    free(weights->mask);
    *weights = (lf_weights){0};
}

bool lf_integral_build(lf_integral *integral, const lf_search_functions *functions,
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
