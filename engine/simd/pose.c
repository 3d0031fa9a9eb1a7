#include "device/pose_functions.h"
#include "simd/warped_sums.h"

enum { WORDS = 2 * LANES };

typedef uint16_t words __attribute__((vector_size(4 * LANES)));

typedef struct {
    int32_t cosine, sine, energy;
} tensor;

INLINE tensor tensor_at(const uint8_t *row, ptrdiff_t stride, ptrdiff_t x)
{
    const uint8_t *above = row - stride, *below = row + stride;
    const int16_t falling = (int16_t)(below[x + 1] - above[x - 1]),
                  rising = (int16_t)(above[x + 1] - below[x - 1]);
    const int16_t across = (int16_t)(falling + rising + 2 * (row[x + 1] - row[x - 1])),
                  down = (int16_t)(falling - rising + 2 * (below[x] - above[x]));
    return (tensor){across * across - down * down, 2 * across * down,
                    across * across + down * down};
}

INLINE void write_tensors(lf_tensor_row *restrict tensors, const uint8_t *restrict blue,
                          const uint8_t *restrict red, ptrdiff_t stride, int count, int copies)
{
    for (ptrdiff_t x = 0; x < count; x++) {
        const tensor a = tensor_at(blue, stride, x), b = tensor_at(red, stride, x);
        for (int copy = 0; copy < copies; copy++) {
            tensors->cosines[copies * (x + 1) + copy] = a.cosine + b.cosine;
            tensors->sines[copies * (x + 1) + copy] = a.sine + b.sine;
            tensors->energies[copies * (x + 1) + copy] = a.energy + b.energy;
        }
    }
}

static void chroma_tensors(lf_tensor_row *tensors, const uint8_t *blue, const uint8_t *red,
                           ptrdiff_t stride, int count, bool doubles)
{
    if (doubles)
        write_tensors(tensors, blue, red, stride, count, 2);
    else
        write_tensors(tensors, blue, red, stride, count, 1);
}

static void directions(uint8_t *restrict pairs, const uint8_t *restrict luma, ptrdiff_t stride,
                       const lf_tensor_row *restrict chroma, int first, int count)
{
    for (ptrdiff_t x = 0; x < count; x++) {
        const tensor own = tensor_at(luma, stride, x);
        const float share = (DIRECTION_UNIT + 0.9F) /
                            (float)(own.energy + chroma->energies[first + x] + LF_FAINT_ENERGY);
        const int cosine = (int)((float)(own.cosine + chroma->cosines[first + x]) * share),
                  sine = (int)((float)(own.sine + chroma->sines[first + x]) * share);
        const uint16_t pair = (uint16_t)(cosine + 256 * sine + 257 * DIRECTION_ZERO);
        memcpy(&pairs[2 * x], &pair, sizeof pair);
    }
}

// Each pair of bytes times the two weights, added up.
INLINE words weigh_pairs(const uint8_t *pairs, uint32_t weights)
{
#if LANES == 16
    return (words)_mm512_maddubs_epi16((__m512i)load_uints(pairs), _mm512_set1_epi32((int)weights));
#elif LANES == 8
    return (words)_mm256_maddubs_epi16((__m256i)load_uints(pairs), _mm256_set1_epi32((int)weights));
#else
    const words both = (words)load_uints(pairs);
    return (both & 0xff) * (uint16_t)(int8_t)weights +
           (both >> 8) * (uint16_t)(int8_t)(weights >> 8);
#endif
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

static int search_row(const uint8_t *pairs, int count, const lf_laid_edges *edges,
                      const edge_test *test, int16_t *columns, int16_t *totals)
{
    int passed = 0;
    for (int x = 0; x < count; x += WORDS, pairs += sizeof(words)) {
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
        for (int lane = 0; lane < FFMIN(WORDS, count - x); lane++) {
            columns[passed] = (int16_t)(x + lane);
            totals[passed] = total[lane];
            passed -= is_alive[lane];
        }
    }
    return passed;
}

INLINE void smooth_across(uint16_t *restrict out, const uint16_t *restrict in, int count)
{
    for (ptrdiff_t x = 0; x < count; x++)
        out[x] =
            (uint16_t)(in[x] + in[x + 4] + 4 * (in[x + 1] + in[x + 3]) + 6 * in[x + 2] + 8) >> 4;
}

static void smooth(uint16_t *smoothed, const uint8_t *const rows[9], int count)
{
    uint16_t columns[LF_MAX_SIDE + 8], half[LF_MAX_SIDE + 4];
    for (int x = 0; x < count; x++)
        columns[x + 4] = (uint16_t)(rows[0][x] + rows[8][x] + 8 * (rows[1][x] + rows[7][x]) +
                                    28 * (rows[2][x] + rows[6][x]) +
                                    56 * (rows[3][x] + rows[5][x]) + 70 * rows[4][x] + 8) >>
                         4;
    for (int i = 0; i < 4; i++) {
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): no row is empty
        columns[i] = columns[4];
        columns[count + 4 + i] = columns[count + 3];
    }
    smooth_across(half, columns, count + 4);
    smooth_across(smoothed, half, count);
}

static void respond(int32_t *restrict responses, const uint16_t *restrict row, ptrdiff_t stride,
                    int count)
{
    const uint16_t *above = row - 2 * stride, *below = row + 2 * stride;
    for (ptrdiff_t x = 0; x < count; x++) {
        const int16_t across = (int16_t)(row[x - 2] + row[x + 2] - 2 * row[x]),
                      down = (int16_t)(above[x] + below[x] - 2 * row[x]),
                      twist = (int16_t)(above[x - 2] + below[x + 2] - above[x + 2] - below[x - 2]);
        responses[x] = abs(across * down - (twist * twist >> 4));
    }
}

static void flag_peaks(uint8_t *restrict flags, const int32_t *const rows[3], int least, int count)
{
    const int32_t *restrict above = rows[0], *restrict own = rows[1], *restrict below = rows[2];
    for (ptrdiff_t x = 0; x < count; x++)
        flags[x] = (own[x] >= least) & (own[x] > own[x - 1]) & (own[x] >= own[x + 1]) &
                   (own[x] > above[x - 1]) & (own[x] > above[x]) & (own[x] > above[x + 1]) &
                   (own[x] >= below[x - 1]) & (own[x] >= below[x]) & (own[x] >= below[x + 1]);
}

typedef struct {
    uint32_t weights[LF_DESCRIPTOR / 2];
    shorts best, found_in; // for each lane: the product, and the vector that it was in
    int correction;
} query;

static void prepare_query(query *self, const int8_t *descriptor)
{
    *self = (query){.best = (shorts){0} + INT16_MIN};
    for (int i = 0; i < LF_DESCRIPTOR; i += 2) {
        self->weights[i / 2] = lf_weight_pair(descriptor[i], descriptor[i + 1]);
        self->correction -= DIRECTION_ZERO * (descriptor[i] + descriptor[i + 1]);
    }
}

static lf_nearest best_of_lanes(const query *self)
{
    lf_nearest best = {0, INT_MIN};
    for (int lane = 0; lane < WORDS; lane++) {
        const lf_nearest own = {self->found_in[lane] * WORDS + lane, self->best[lane]};
        if (own.product > best.product || (own.product == best.product && own.index < best.index))
            best = own;
    }
    return best;
}

static void find_nearest(const int8_t *const descriptors[LF_QUERIES], const uint8_t *blocks,
                         int block_count, lf_nearest nearest[LF_QUERIES])
{
    query queries[LF_QUERIES];
    for (int i = 0; i < LF_QUERIES; i++)
        prepare_query(&queries[i], descriptors[i]);
    for (ptrdiff_t first = 0; first < (ptrdiff_t)block_count * LF_DESCRIPTOR_BLOCK;
         first += WORDS) {
        const ptrdiff_t within = first % LF_DESCRIPTOR_BLOCK;
        const uint8_t *pairs = &blocks[(first - within) * LF_DESCRIPTOR + 2 * within];
        words sums[LF_QUERIES] = {{0}};
        for (int part = 0; part < LF_DESCRIPTOR / 2;
             part++, pairs += 2 * (size_t)LF_DESCRIPTOR_BLOCK) {
            UNROLLED
            for (int i = 0; i < LF_QUERIES; i++)
                sums[i] += weigh_pairs(pairs, queries[i].weights[part]);
        }
        UNROLLED
        for (int i = 0; i < LF_QUERIES; i++) {
            query *own = &queries[i];
            const shorts product = (shorts)(sums[i] + (uint16_t)own->correction),
                         is_better = product > own->best;
            own->best = (product & is_better) | (own->best & ~is_better);
            own->found_in = ((int16_t)(first / WORDS) & is_better) | (own->found_in & ~is_better);
        }
    }
    for (int i = 0; i < LF_QUERIES; i++)
        nearest[i] = best_of_lanes(&queries[i]);
}

const lf_pose_functions FOR_THIS_ISA(lf_pose_) = {
    .sum_pixels = sum_pixels,
    .sum_edges = sum_edges,
    .chroma_tensors = chroma_tensors,
    .directions = directions,
    .search_row = search_row,
    .smooth = smooth,
    .respond = respond,
    .flag_peaks = flag_peaks,
    .find_nearest = find_nearest,
};
