// Gray levels, their sums, the tests that rule positions out, and the search by edges.
#include "core/simd/vector.h"
#include "search/cpu/functions.h"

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

static void integrate(const lf_integral *integral, const uint8_t *levels, ptrdiff_t stride,
                      lf_size size)
{
    const ptrdiff_t length = integral->stride;
    uint32_t *sums = integral->sums, *squares = integral->squares;
    memset(sums, 0, (size_t)length * sizeof *sums);
    memset(squares, 0, (size_t)length * sizeof *squares);
    for (int y = 0; y < size.height; y++, levels += stride, sums += length, squares += length) {
        uints sum_before = {0}, squares_before = {0};
        for (int x = 0; x <= size.width; x += LANES) {
            const uints own = (uints)(load_bytes(&levels[x]) - 128), own_squares = own * own;
            const uints sum = prefix_sums(own), square_sum = prefix_sums(own_squares);
            *(uints *)&sums[length + x] = *(uints *)&sums[x] + sum_before + (sum - own);
            *(uints *)&squares[length + x] =
                *(uints *)&squares[x] + squares_before + (square_sum - own_squares);
            sum_before += sum[LANES - 1];
            squares_before += square_sum[LANES - 1];
        }
    }
}

typedef struct {
    floats sum, covariance, squares; // of the windows' block means
} block_sums;

INLINE block_sums sum_blocks(const uint32_t *corner, ptrdiff_t stride, const lf_pattern *pattern,
                             const lf_blocks *split)
{
    block_sums sums = {0};
    uints above[BOUND_BLOCKS] = {0}, total = {0};
    for (int row = 0; row <= BOUND_BLOCKS; row++) {
        const uint32_t *edge = corner + row * pattern->height / BOUND_BLOCKS * stride;
        uints left = load_uints(edge);
        UNROLLED
        for (int column = 0; column < BOUND_BLOCKS; column++) {
            const uints right = load_uints(edge + (column + 1) * pattern->width / BOUND_BLOCKS);
            if (row > 0) {
                const int block = (row - 1) * BOUND_BLOCKS + column;
                const uints exact = right - left - above[column];
                const floats sum = to_floats((ints)exact);
                total += exact;
                sums.covariance += sum * split->blocks[block].mean;
                sums.squares += sum * sum * split->blocks[block].reciprocal_area;
            }
            above[column] = right - left;
            left = right;
        }
    }
    sums.sum = to_floats((ints)total);
    return sums;
}

// Every rounding is outweighed by a margin in the position's favour.
static void bound_scores(float *restrict score_bounds, float *restrict covariances,
                         const lf_integral *integral, lf_rect row, lf_method method,
                         const lf_pattern *pattern, const lf_blocks *split)
{
    const float count = (float)pattern->count, mean = (float)(lf_pattern_mean(pattern) - 128);
    const float own_energy = (float)lf_pattern_energy(pattern), slack = 1e-5f;
    const float own_squares = (own_energy + count * mean * mean) * (1 - slack);
    const float residue_norm = (float)split->residue_norm, margin = (float)split->margin;
    for (int x = 0; x < row.w; x += LANES) {
        const ptrdiff_t at = row.y * integral->stride + row.x + x;
        const block_sums blocks = sum_blocks(&integral->sums[at], integral->stride, pattern, split);
        const uint32_t *top = &integral->squares[at],
                       *bottom = top + pattern->height * integral->stride;
        const floats squares =
            to_floats((ints)(load_uints(top) - load_uints(top + pattern->width) -
                             load_uints(bottom) + load_uints(bottom + pattern->width)));
        const floats doubt = squares * (2 * slack), least = squares - doubt;
        const floats most =
            blocks.covariance + margin +
            square_roots(at_least(squares - blocks.squares, 0) + doubt) * residue_norm;
        floats scores;
        if (method == LF_SSD) {
            const floats difference = least + own_squares - 2 * (most + blocks.sum * mean);
            scores = 1 - square_roots(at_least(difference, 0) * (1 / count)) * (1.0f / 255);
        } else {
            const floats energy = at_least(least - blocks.sum * blocks.sum * (1 / count), count);
            scores = at_least(most, 0) / square_roots(energy * own_energy);
        }
        scores += slack;
        memcpy(&score_bounds[x], &scores, sizeof scores);
        memcpy(&covariances[x], &most, sizeof most);
    }
}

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

// A pattern's edges for a plane of one stride.
typedef struct {
    int batches;
    int offsets[EDGE_BATCHES][EDGE_BATCH];      // in bytes
    uint32_t weights[EDGE_BATCHES][EDGE_BATCH]; // the cosine and the sine as bytes, twice
    int16_t corrections[EDGE_BATCHES];          // for DIRECTION_ZERO
} laid_edges;

static void lay_out(laid_edges *laid, const edge_pattern *pattern, int stride)
{
    laid->batches = pattern->batches;
    for (int batch = 0; batch < pattern->batches; batch++) {
        int sum = 0;
        for (int i = 0; i < EDGE_BATCH; i++) {
            const edge_point edge = pattern->edges[batch * EDGE_BATCH + i];
            laid->offsets[batch][i] = 2 * (edge.y * stride + edge.x);
            laid->weights[batch][i] = weight_pair(edge.cosine, edge.sine);
            sum += edge.cosine + edge.sine;
        }
        laid->corrections[batch] = (int16_t)(-DIRECTION_ZERO * sum);
    }
}

INLINE bool any_lane(shorts flags)
{
#if LANES == 16
    return _mm512_test_epi32_mask((__m512i)flags, (__m512i)flags) != 0;
#elif LANES == 8
    return !_mm256_testz_si256((__m256i)flags, (__m256i)flags);
#else
    const ints wide = (ints)flags;
    return (wide[0] | wide[1] | wide[2] | wide[3]) != 0;
#endif
}

// Lists the columns of a row that pass, with their totals, and returns how many they are.
static int search_row(const uint8_t *pairs, int count, const laid_edges *edges,
                      const edge_test *test, int16_t *columns, int16_t *totals)
{
    int passed = 0;
    for (int x = 0; x < count; x += 2 * LANES, pairs += sizeof(words)) {
        shorts total = {0}, is_alive = total == 0;
        for (int batch = 0; batch < edges->batches && any_lane(is_alive); batch++) {
            words sum = (words){0} + (uint16_t)edges->corrections[batch];
            UNROLLED
            for (int i = 0; i < EDGE_BATCH; i++)
                sum += weigh_pairs(pairs + edges->offsets[batch][i], edges->weights[batch][i]);
            total += (shorts)sum >> BATCH_SHIFT;
            is_alive &= total >= test->least[batch];
        }
        if (!any_lane(is_alive))
            continue;
        for (int lane = 0; lane < FFMIN(2 * LANES, count - x); lane++) {
            columns[passed] = (int16_t)(x + lane);
            totals[passed] = total[lane];
            passed -= is_alive[lane];
        }
    }
    return passed;
}

static bool search_edges(const lf_direction_plane *plane, const edge_pattern *pattern, int index,
                         const edge_test *test, int top, int bottom, lf_edge_places *places,
                         lf_error *error)
{
    laid_edges laid;
    lay_out(&laid, pattern, plane->stride);
    int16_t columns[LF_MAX_SIDE + LF_DIRECTION_SLACK], totals[LF_COUNT(columns)];
    for (int y = top; y < bottom; y++) {
        const int count =
            search_row(lf_direction_at(plane, 0, y), plane->size.width - pattern->width + 1, &laid,
                       test, columns, totals);
        for (int i = 0; i < count; i++)
            if (!lf_list_push(places, ((edge_place){index, columns[i], y, totals[i]}), error))
                return false;
    }
    return true;
}

const lf_sum_functions FOR_THIS_ISA(lf_sum_) = {
    .slide_columns = slide_columns,
    .slide_coarse_columns = slide_coarse_columns,
    .running_totals = running_totals,
    .sieve = sieve,
    .integrate = integrate,
    .bound_scores = bound_scores,
    .search_edges = search_edges,
};
