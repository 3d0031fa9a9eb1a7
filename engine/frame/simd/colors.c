#include "frame/colors.h"
#include "core/simd/vector.h"

// A sample is first made in limited range with six more bits, and then stretched.
typedef struct {
    int weights[3], offset;
    int gain, loss, shift;
} component;

static const component components[3] = {
    {{8414, 16519, 3208}, (16 << 15) + 256, 38154, 38008785, 21},
    {{-4865, -9528, 14392}, (128 << 15) + 256, 9326, 9027848, 19},
    {{14392, -12061, -2332}, (128 << 15) + 256, 9326, 9027848, 19}};

// Of blue and red chroma, in 8192ths: for red, green and blue.
static const int chroma_weights[3][2] = {{0, 11485}, {-2819, -5850}, {14516, 0}};

enum { PAGE = 4096 };

typedef uint8_t lane_bytes __attribute__((vector_size(LANES)));

// A pixel in each lane. It reads a whole vector, even if a pixel has only three bytes.
INLINE ints load_pixels(const uint8_t *pixels, int step)
{
    if (step == 4)
        return (ints)load_uints(pixels);
#ifdef __AVX2__
    const __m128i spread = _mm_setr_epi8(0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0);
#endif
#if LANES == 16
    const ints parts = {0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0};
    return (ints)_mm512_shuffle_epi8(
        _mm512_permutexvar_epi32((__m512i)parts, (__m512i)load_uints(pixels)),
        _mm512_broadcast_i32x4(spread));
#elif LANES == 8
    const ints parts = {0, 1, 2, 0, 3, 4, 5, 0};
    return (ints)_mm256_shuffle_epi8(
        _mm256_permutevar8x32_epi32((__m256i)load_uints(pixels), (__m256i)parts),
        _mm256_broadcastsi128_si256(spread));
#else
    int32_t found[LANES];
    for (ptrdiff_t i = 0; i < LANES; i++)
        memcpy(&found[i], &pixels[3 * i], sizeof *found);
    return (ints)load_uints(found);
#endif
}

INLINE void store_bytes(uint8_t *bytes, ints values)
{
#if LANES == 8
    const __m128i halves = _mm_packs_epi32(_mm256_castsi256_si128((__m256i)values),
                                           _mm256_extracti128_si256((__m256i)values, 1));
    _mm_storel_epi64((__m128i_u *)bytes, _mm_packus_epi16(halves, halves));
#else
    const lane_bytes narrow = __builtin_convertvector(values, lane_bytes);
    memcpy(bytes, &narrow, sizeof narrow);
#endif
}

// With the weights in the order of the bytes.
INLINE ints sample_of(ints pixels, const component *own, int first, int third)
{
#ifdef __AVX2__
    const shorts outer = (shorts)((uints){0} + ((uint32_t)third << 16 | (uint16_t)first));
    const ints sum =
        (ints)multiply_pairs((shorts)(pixels & 0xff00ff), outer) +
        (ints)multiply_pairs((shorts)(pixels >> 8 & 255), (shorts)((ints){0} + own->weights[1]));
#else
    const ints sum = (pixels & 255) * first + (pixels >> 8 & 255) * own->weights[1] +
                     (pixels >> 16 & 255) * third;
#endif
    return (((sum + own->offset) >> 9) * own->gain - own->loss) >> own->shift;
}

// Returns the bits that all the pixels have.
INLINE uint32_t convert_row(uint8_t *restrict samples, const uint8_t *restrict pixels, int count,
                            const component *own, int step, bool is_bgr)
{
    const int first = own->weights[is_bgr ? 2 : 0], third = own->weights[is_bgr ? 0 : 2];
    ints common = (ints){0} - 1;
    ptrdiff_t x = 0;
    for (; (count - x) * step >= (ptrdiff_t)sizeof(ints); x += LANES) {
        // The processor's own prefetching stops at the end of a page.
        __builtin_prefetch(&pixels[x * step + PAGE]);
        const ints some = load_pixels(&pixels[x * step], step);
        store_bytes(&samples[x], sample_of(some, own, first, third));
        common &= some;
    }
    for (; x < count; x += LANES) {
        const size_t rest = (size_t)FFMIN(count - x, LANES);
        uint8_t last[sizeof(ints)], results[LANES];
        memcpy(memset(last, 255, sizeof last), &pixels[x * step], rest * (size_t)step);
        const ints some = load_pixels(last, step);
        store_bytes(results, sample_of(some, own, first, third));
        memcpy(&samples[x], results, rest);
        common &= some;
    }
    uint32_t bits = UINT32_MAX;
    for (int lane = 0; lane < LANES; lane++)
        bits &= (uint32_t)common[lane];
    return bits;
}

static bool to_yuv(uint8_t *const planes[3], const uint8_t *pixels, int count, lf_rgb_layout layout)
{
    uint32_t common = 0;
    for (int plane = 0; plane < 3 && planes[plane]; plane++)
        common =
            layout.step == 3
                ? convert_row(planes[plane], pixels, count, &components[plane], 3, layout.is_bgr)
                : convert_row(planes[plane], pixels, count, &components[plane], 4, layout.is_bgr);
    return common >> 24 == 255;
}

INLINE uint8_t channel_of(int luma, int blue, int red, const int weights[2])
{
    const int value = luma + ((weights[0] * (blue - 128) + weights[1] * (red - 128) + 4096) >> 13);
    return (uint8_t)FFMIN(FFMAX(value, 0), 255);
}

INLINE void pack(uint8_t *restrict pixels, const uint8_t *const planes[3], int count,
                 ptrdiff_t step, bool is_bgr)
{
    const uint8_t *restrict luma = planes[0], *restrict blue = planes[1], *restrict red = planes[2];
    const int *first = chroma_weights[is_bgr ? 2 : 0], *third = chroma_weights[is_bgr ? 0 : 2];
    for (ptrdiff_t x = 0; x < count; x++) {
        pixels[step * x] = channel_of(luma[x], blue[x], red[x], first);
        pixels[step * x + 1] = channel_of(luma[x], blue[x], red[x], chroma_weights[1]);
        pixels[step * x + 2] = channel_of(luma[x], blue[x], red[x], third);
        if (step == 4)
            pixels[step * x + 3] = 255;
    }
}

static void from_yuv(uint8_t *pixels, const uint8_t *const planes[3], int count,
                     lf_rgb_layout layout)
{
    if (layout.step == 3)
        pack(pixels, planes, count, 3, layout.is_bgr);
    else
        pack(pixels, planes, count, 4, layout.is_bgr);
}

INLINE void expand_block(uint8_t *restrict gray, const uint8_t *restrict luma, int count)
{
    // 255 / 219 is 1 + 12 / 73, which keeps the arithmetic in 16 bits.
    for (int x = 0; x < count; x++) {
        const uint8_t floored = luma[x] < 16 ? 16 : luma[x];
        const uint8_t above_black = (uint8_t)((floored > 235 ? 235 : floored) - 16);
        gray[x] = (uint8_t)(above_black + (uint16_t)(above_black * 12 + 36) / 73);
    }
}

// Blocks of fixed lengths have no scalar tails, which would take longer than a short row's vectors.
INLINE void expand_blocks(uint8_t *restrict gray, const uint8_t *restrict luma, int count,
                          int block)
{
    for (int x = 0; x < count - block; x += block)
        expand_block(gray + x, luma + x, block);
    expand_block(gray + count - block, luma + count - block, block);
}

static void expand_range(uint8_t *restrict gray, const uint8_t *restrict luma, int count)
{
    if (count >= 4 * LANES)
        expand_blocks(gray, luma, count, 4 * LANES);
    else if (count >= 16)
        expand_blocks(gray, luma, count, 16);
    else
        expand_block(gray, luma, count);
}

const lf_color_functions FOR_THIS_ISA(lf_color_functions_) = {to_yuv, from_yuv, expand_range};
