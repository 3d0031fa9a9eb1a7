#include "device/functions.h"

#include "device/pose_functions.h"

#define DECLARE_PARTS(isa)                          \
    extern const lf_pixel_functions lf_pixel_##isa; \
    extern const lf_level_functions lf_level_##isa; \
    extern const lf_fft_functions lf_fft_##isa;     \
    extern const lf_sum_functions lf_sum_##isa;     \
    extern const lf_pose_functions lf_pose_##isa;   \
    extern const lf_rgb_functions lf_rgb_##isa;     \
    extern const lf_window_functions lf_window_##isa
#define PARTS(isa) \
    &lf_pixel_##isa, &lf_level_##isa, &lf_fft_##isa, &lf_sum_##isa, &lf_pose_##isa, &lf_rgb_##isa

DECLARE_PARTS(portable);
static const lf_cpu_functions portable = {"portable C", PARTS(portable), &lf_window_portable};
#ifdef __x86_64__
DECLARE_PARTS(avx2);
DECLARE_PARTS(avx512);
extern const lf_window_functions lf_window_vnni;
static const lf_cpu_functions avx2 = {"AVX2", PARTS(avx2), &lf_window_avx2};
static const lf_cpu_functions avx512 = {"AVX-512", PARTS(avx512), &lf_window_avx512};
static const lf_cpu_functions avx512_vnni = {"AVX-512", PARTS(avx512), &lf_window_vnni};
#endif

const lf_cpu_functions *lf_cpu_functions_get(lf_simd limit)
{
    if (limit == LF_SIMD_PORTABLE)
        return &portable;
#ifdef __x86_64__
    if (limit != LF_SIMD_AVX2 && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return __builtin_cpu_supports("avx512vnni") ? &avx512_vnni : &avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return &avx2;
#endif
    return &portable;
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

bool lf_weights_init(lf_weights *weights, const lf_cpu_functions *functions,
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
