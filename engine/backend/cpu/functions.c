#include "backend/cpu/functions.h"

#include "core/memory.h"

#define DEFINE_TABLE(isa, name)                                                                 \
    extern const lf_pixel_functions lf_pixel_##isa;                                             \
    extern const lf_level_functions lf_level_##isa;                                             \
    extern const lf_fft_functions lf_fft_##isa;                                                 \
    extern const lf_sum_functions lf_sum_##isa;                                                 \
    static const lf_cpu_functions isa = {name, &lf_pixel_##isa, &lf_level_##isa, &lf_fft_##isa, \
                                         &lf_sum_##isa}

DEFINE_TABLE(portable, "portable C");
#ifdef __x86_64__
DEFINE_TABLE(avx2, "AVX2");
DEFINE_TABLE(avx512, "AVX-512");
#endif

const lf_cpu_functions *lf_cpu_functions_get(lf_simd limit)
{
    if (limit == LF_SIMD_PORTABLE)
        return &portable;
#ifdef __x86_64__
    if (limit != LF_SIMD_AVX2 && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return &avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return &avx2;
#endif
    return &portable;
}

bool lf_weights_init(lf_weights *weights, const lf_pattern *pattern, lf_error *error)
{
    const int stride = lf_round_up(pattern->width, LF_ROW_SLACK);
    const size_t size = (size_t)stride * (size_t)pattern->height;
    *weights = (lf_weights){.levels = lf_alloc(size, sizeof(int16_t), error),
                            .mask = lf_alloc(size, sizeof(int16_t), error),
                            .stride = stride,
                            .height = pattern->height};
    if (!weights->levels || !weights->mask)
        return false;
    for (int y = 0; y < pattern->height; y++) {
        for (int x = 0; x < pattern->width; x++) {
            const int index = y * pattern->width + x;
            weights->levels[y * stride + x] = pattern->levels[index];
            weights->mask[y * stride + x] =
                (int16_t)(!pattern->mask || pattern->mask[index] ? -1 : 0);
        }
    }
    return true;
}

void lf_weights_free(lf_weights *weights)
{
    free(weights->levels);
    free(weights->mask);
    *weights = (lf_weights){0};
}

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

void lf_gray_levels(const lf_cpu_functions *functions, uint8_t *levels, ptrdiff_t stride,
                    const AVFrame *frame, const lf_format *format, lf_rect area)
{
    for (int y = area.y; y < area.y + area.h; y++, levels += stride) {
        const void *luma = lf_sample_address(frame, format, 0, area.x, y);
        if (format->sample_size == 2)
            deep_gray_levels(levels, luma, area.w, format);
        else if (format->full_range)
            memcpy(levels, luma, (size_t)area.w);
        else
            functions->pixel->expand_range(levels, luma, area.w);
    }
}
