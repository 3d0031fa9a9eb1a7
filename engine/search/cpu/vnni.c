// lf_window_functions with AVX-512's instruction that multiplies 64 pairs of bytes, one of them
// signed, and adds them up in fours.
#include "device/functions.h"

#ifdef __x86_64__

#include <immintrin.h>

#define VNNI __attribute__((target("avx512f,avx512bw,avx512vl,avx512vnni")))

// How many of those sums fit a lane.
enum { LANE_CAPACITY = 16384 };

VNNI static int64_t total(__m512i lanes)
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
VNNI static int64_t products(const uint8_t *window, ptrdiff_t stride, const lf_weights *weights,
                             int64_t sum)
{
    const ptrdiff_t width = weights->stride;
    const int rows_per_word = LANE_CAPACITY / lf_divide_up(weights->stride, 64);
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
        result += total(_mm512_add_epi32(_mm512_add_epi32(a, b), _mm512_add_epi32(c, d)));
    }
    return result;
}

VNNI static lf_sums sums(const uint8_t *window, ptrdiff_t stride, const lf_weights *weights)
{
    const int width = weights->stride, rows_per_word = LANE_CAPACITY / lf_divide_up(width, 64);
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
        result.squares += total(squares) + 128 * part;
        result.products += total(product_sum) + 128 * part;
    }
    return result;
}

const lf_window_functions lf_window_vnni = {
    .takes_bytes = true, .products = products, .sums = sums};

#endif
