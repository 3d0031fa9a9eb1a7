#include "device/functions.h"
#include "simd/vector.h"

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
