#include "device/functions.h"
#include "simd/vector.h"

static void replace(uint8_t *restrict levels, const uint8_t *restrict fresh,
                    uint8_t *restrict differences, int count)
{
    for (int x = 0; x < count; x++) {
        differences[x] |= levels[x] ^ fresh[x];
        levels[x] = fresh[x];
    }
}

// Both bytes of each word, from two rows.
INLINE uint16_t sum_square(const uint8_t *above, ptrdiff_t stride, ptrdiff_t x)
{
    uint16_t top, bottom;
    memcpy(&top, &above[2 * x], sizeof top);
    memcpy(&bottom, &above[2 * x + stride], sizeof bottom);
    return (uint16_t)((top & 0xff) + (top >> 8) + (bottom & 0xff) + (bottom >> 8));
}

static void halve(uint8_t *restrict levels, const uint8_t *restrict above, ptrdiff_t stride,
                  int count)
{
    for (int x = 0; x < count; x++)
        levels[x] = (uint8_t)((uint16_t)(sum_square(above, stride, x) + 2) >> 2);
}

static void coarsen(uint16_t *restrict samples, const uint8_t *restrict above, ptrdiff_t stride,
                    int count, bool is_coarse)
{
    const uint16_t *top = (const uint16_t *)above, *bottom = (const uint16_t *)(above + stride);
    for (int x = 0; !is_coarse && x < count; x++)
        samples[x] = sum_square(above, stride, x);
    for (ptrdiff_t x = 0; is_coarse && x < count; x++)
        samples[x] =
            (uint16_t)(top[2 * x] + top[2 * x + 1] + bottom[2 * x] + bottom[2 * x + 1] + 2) >> 2;
}

static void sum_cells(lf_cell_sums *cells, const uint8_t *levels, ptrdiff_t stride, int count)
{
    const shorts ones = (shorts){0} + 1;
    memset(cells, 0, (size_t)count * sizeof *cells);
    for (int x = 0; x < count * CHANGE_SIDE; x += 2 * LANES) {
        uints sums = {0}, squares = {0};
        UNROLLED
        for (int y = 0; y < CHANGE_SIDE; y++) {
            const shorts row = widen_bytes(&levels[y * stride + x]);
            sums += multiply_pairs(row, ones);
            squares += multiply_pairs(row, row);
        }
        const int lanes = FFMIN(CHANGE_SIDE / 2, LANES);
        for (int first = 0; first < LANES && x + 2 * first < count * CHANGE_SIDE; first += lanes) {
            uint32_t sum = 0, square_sum = 0;
            for (int lane = first; lane < first + lanes; lane++) {
                sum += sums[lane];
                square_sum += squares[lane];
            }
            cells[(x + 2 * first) / CHANGE_SIDE].sum += sum;
            cells[(x + 2 * first) / CHANGE_SIDE].squares += square_sum;
        }
    }
}

const lf_level_functions FOR_THIS_ISA(lf_level_) = {
    .replace = replace,
    .halve = halve,
    .coarsen = coarsen,
    .sum_cells = sum_cells,
};
