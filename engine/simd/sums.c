#include "device/functions.h"
#include "simd/vector.h"

#include "simd/integrals.h"

INLINE void slide(int32_t *sums, int32_t *squares, const uint8_t *entering, const uint8_t *leaving,
                  int count, int gain)
{
    for (int x = 0; !leaving && x < count; x += LANES) {
        const ints in = load_samples(entering, x, gain > 1) - 128 * gain;
        *(ints *)&sums[x] += in;
        *(ints *)&squares[x] += in * in;
    }
    for (int x = 0; leaving && x < count; x += LANES) {
        const ints in = load_samples(entering, x, gain > 1),
                   out = load_samples(leaving, x, gain > 1);
        *(ints *)&sums[x] += in - out;
        *(ints *)&squares[x] += (in - out) * (in + out - 256 * gain);
    }
}

static void slide_columns(int32_t *sums, int32_t *squares, const uint8_t *entering,
                          const uint8_t *leaving, int count)
{
    slide(sums, squares, entering, leaving, count, 1);
}

static void slide_coarse_columns(int32_t *sums, int32_t *squares, const uint8_t *entering,
                                 const uint8_t *leaving, int count)
{
    slide(sums, squares, entering, leaving, count, LF_COARSE_GAIN);
}

INLINE floats between(const uint32_t *totals, int begin, int end)
{
    return to_floats((ints)(load_uints(&totals[end]) - load_uints(&totals[begin])));
}

INLINE unsigned passing_lanes(lf_sieve sieve, lf_method method, floats covariance, floats sum,
                              floats squares)
{
    if (method == LF_SSD)
        return lanes_at_least(sieve.limit + (floats){0},
                              squares * sieve.shrink - 2 * (covariance + sum * sieve.mean));
    const floats high = covariance + sieve.slack;
    const floats energy = squares * sieve.shrink - sum * sum * (1 / sieve.count) - sieve.offset;
    return lanes_at_least(high * at_least(high, 0), at_least(energy, sieve.floor) * sieve.limit);
}

INLINE int sieve_as(lf_sieve sieve, lf_sieve_row row, int *passed, lf_method method, bool masked)
{
    int count = 0;
    for (int x = 0; x < row.count; x += LANES) {
        const ptrdiff_t at = (ptrdiff_t)x * 2 * LANES;
        floats sum, squares;
        if (masked) {
            sum = *(const floats *)&row.sums[at];
            squares = *(const floats *)&row.squares[at];
        } else {
            sum = between(row.sum_totals, x, x + row.window);
            squares = between(row.square_totals, x, x + row.segment);
            for (int begin = row.segment; __builtin_expect(begin < row.window, 0);
                 begin += row.segment)
                squares += between(row.square_totals, x + begin,
                                   x + FFMIN(begin + row.segment, row.window));
        }
        const floats covariance = *(const floats *)&row.covariances[at];
        for (unsigned lanes = passing_lanes(sieve, method, covariance, sum, squares); lanes;
             lanes &= lanes - 1) {
            passed[count] = x + __builtin_ctz(lanes);
            count += passed[count] < row.count;
        }
    }
    return count;
}

static int sieve(const lf_sieve *test, const lf_sieve_row *row, int *passed)
{
    if (row->sums)
        return sieve_as(*test, *row, passed, test->method, true);
    return test->method == LF_SSD ? sieve_as(*test, *row, passed, LF_SSD, false)
                                  : sieve_as(*test, *row, passed, LF_NCC, false);
}

const lf_sum_functions FOR_THIS_ISA(lf_sum_) = {
    .slide_columns = slide_columns,
    .slide_coarse_columns = slide_coarse_columns,
    .running_totals = running_totals,
    .sieve = sieve,
    .integrate = integrate,
    .bound_scores = bound_scores,
};
