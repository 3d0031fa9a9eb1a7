// The exact sums of a pattern and one window.
#include "core/simd/vector.h"
#include "search/cpu/functions.h"

INLINE int64_t total(uints lanes)
{
    typedef uint64_t longs __attribute__((vector_size(4 * LANES)));
    const longs pairs = ((longs)lanes & UINT32_MAX) + ((longs)lanes >> 32);
#if LANES == 16
    return _mm512_reduce_add_epi64((__m512i)pairs);
#elif LANES == 8
    return (int64_t)(pairs[0] + pairs[1] + pairs[2] + pairs[3]);
#else
    return (int64_t)(pairs[0] + pairs[1]);
#endif
}

// How many pairs of products fit a lane.
enum { LANE_CAPACITY = 32768 };

static lf_sums sums(const uint8_t *window, ptrdiff_t stride, const lf_weights *weights)
{
    const int width = weights->stride;
    const int rows_per_word = LANE_CAPACITY * 2 * LANES / width;
    const shorts *levels = (const shorts *)weights->levels;
    const int16_t *mask_row = weights->mask;
    const shorts ones = (shorts){0} + 1;
    lf_sums sums = {0};
    for (int left = weights->height; left > 0; left -= rows_per_word) {
        uints sum = {0}, squares = {0}, products = {0};
        for (int y = FFMIN(left, rows_per_word); y > 0; y--, window += stride) {
            const shorts *mask = (const shorts *)mask_row;
            mask_row += weights->mask_stride;
            for (int x = 0; x < width; x += 2 * LANES, levels++, mask++) {
                const shorts row = widen_bytes(&window[x]);
                products += multiply_pairs(row, *levels);
                sum += multiply_pairs(row & *mask, ones);
                squares += multiply_pairs(row & *mask, row);
            }
        }
        sums.sum += total(sum);
        sums.squares += total(squares);
        sums.products += total(products);
    }
    return sums;
}

// Four rows at a time, which keeps the multipliers busy in narrow patterns too.
static int64_t products(const uint8_t *window, ptrdiff_t stride, const lf_weights *weights,
                        int64_t window_sum)
{
    (void)window_sum;
    const int vectors = weights->stride / (2 * LANES);
    const int rows_per_word = LANE_CAPACITY / vectors;
    const shorts *levels = (const shorts *)weights->levels;
    int64_t sum = 0;
    for (int left = weights->height; left > 0; left -= rows_per_word) {
        uints lanes[4] = {0};
        int rows = FFMIN(left, rows_per_word);
        for (; rows >= 4; rows -= 4, window += 4 * stride, levels += 4 * vectors) {
            for (ptrdiff_t x = 0; x < vectors; x++) {
                UNROLLED
                for (ptrdiff_t y = 0; y < 4; y++)
                    lanes[y] += multiply_pairs(widen_bytes(&window[y * stride + x * 2 * LANES]),
                                               levels[y * vectors + x]);
            }
        }
        for (; rows > 0; rows--, window += stride)
            for (ptrdiff_t x = 0; x < vectors; x++)
                lanes[0] += multiply_pairs(widen_bytes(&window[x * 2 * LANES]), *levels++);
        sum += total(lanes[0] + lanes[1] + lanes[2] + lanes[3]);
    }
    return sum;
}

const lf_window_functions FOR_THIS_ISA(lf_window_) = {.products = products, .sums = sums};

#if LANES == 16
// The same with the instruction that multiplies 64 pairs of bytes, one of them signed, and adds
// them up in fours. Not every processor with AVX-512 has it.
#define VNNI __attribute__((target("avx512f,avx512bw,avx512vl,avx512vnni")))

// How many of those sums fit a lane.
enum { VNNI_CAPACITY = 16384 };

VNNI static int64_t signed_total(__m512i lanes)
{
    return _mm512_reduce_add_epi64(
        _mm512_add_epi64(_mm512_cvtepi32_epi64(_mm512_castsi512_si256(lanes)),
                         _mm512_cvtepi32_epi64(_mm512_extracti64x4_epi64(lanes, 1))));
}

// Rows are padded to half a vector only.
static __mmask64 bytes_from(int x, int width)
{
    return x + 64 <= width ? ~(__mmask64)0 : UINT32_MAX;
}

#define LOAD(address) _mm512_maskz_loadu_epi8(wanted, address)

// Four rows at a time, because each instruction waits for the last one's sum.
VNNI static int64_t vnni_products(const uint8_t *window, ptrdiff_t stride,
                                  const lf_weights *weights, int64_t sum)
{
    const ptrdiff_t width = weights->stride;
    const int rows_per_word = VNNI_CAPACITY / lf_divide_up(weights->stride, 64);
    const int8_t *levels = weights->levels;
    int64_t result = 128 * sum;
    for (int left = weights->height; left > 0; left -= rows_per_word) {
        __m512i a = _mm512_setzero_si512(), b = a, c = a, d = a;
        int rows = FFMIN(left, rows_per_word);
        for (; rows >= 4; rows -= 4, window += 4 * stride, levels += 4 * width) {
            for (int x = 0; x < width; x += 64) {
                const __mmask64 wanted = bytes_from(x, weights->stride);
                a = _mm512_dpbusd_epi32(a, LOAD(window + x), LOAD(levels + x));
                b = _mm512_dpbusd_epi32(b, LOAD(window + stride + x), LOAD(levels + width + x));
                c = _mm512_dpbusd_epi32(c, LOAD(window + 2 * stride + x),
                                        LOAD(levels + 2 * width + x));
                d = _mm512_dpbusd_epi32(d, LOAD(window + 3 * stride + x),
                                        LOAD(levels + 3 * width + x));
            }
        }
        for (; rows > 0; rows--, window += stride, levels += width) {
            for (int x = 0; x < width; x += 64) {
                const __mmask64 wanted = bytes_from(x, weights->stride);
                a = _mm512_dpbusd_epi32(a, LOAD(window + x), LOAD(levels + x));
            }
        }
        result += signed_total(_mm512_add_epi32(_mm512_add_epi32(a, b), _mm512_add_epi32(c, d)));
    }
    return result;
}

VNNI static lf_sums vnni_sums(const uint8_t *window, ptrdiff_t stride, const lf_weights *weights)
{
    const int width = weights->stride, rows_per_word = VNNI_CAPACITY / lf_divide_up(width, 64);
    const int8_t *levels = weights->levels, *mask = weights->mask;
    const __m512i zero = _mm512_setzero_si512(), sign = _mm512_set1_epi8(INT8_MIN);
    lf_sums result = {0};
    for (int left = weights->height; left > 0; left -= rows_per_word) {
        __m512i sum = zero, squares = zero, product_sum = zero;
        for (int y = FFMIN(left, rows_per_word); y > 0; y--) {
            for (int x = 0; x < width; x += 64) {
                const __mmask64 wanted = bytes_from(x, width);
                const __m512i row = _mm512_and_si512(LOAD(window + x), LOAD(mask + x));
                sum = _mm512_add_epi64(sum, _mm512_sad_epu8(row, zero));
                squares = _mm512_dpbusd_epi32(squares, row, _mm512_xor_si512(row, sign));
                product_sum = _mm512_dpbusd_epi32(product_sum, row, LOAD(levels + x));
            }
            window += stride;
            levels += width;
            mask += weights->mask_stride;
        }
        const int64_t part = _mm512_reduce_add_epi64(sum);
        result.sum += part;
        result.squares += signed_total(squares) + 128 * part;
        result.products += signed_total(product_sum) + 128 * part;
    }
    return result;
}

const lf_window_functions lf_window_vnni = {
    .takes_bytes = true, .products = vnni_products, .sums = vnni_sums};
#endif
