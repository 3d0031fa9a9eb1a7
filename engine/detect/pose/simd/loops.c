// Every instruction set adds its floats in the same order, so that all give the same scores.
#include "core/simd/vector.h"
#include "detect/pose/functions.h"

enum { PARTS = LF_CHUNK / LANES };

INLINE floats part_of(const float values[LF_CHUNK], ptrdiff_t part)
{
    return (floats)load_uints(&values[part * LANES]);
}

INLINE float add_up(const floats parts[PARTS])
{
    float values[LF_CHUNK];
    memcpy(values, parts, sizeof values);
    UNROLLED
    for (int width = LF_CHUNK / 2; width > 0; width /= 2)
        for (int i = 0; i < width; i++)
            values[i] += values[i + width];
    return values[0];
}

INLINE floats choose(ints flags, floats yes, floats no)
{
    return (floats)((flags & (ints)yes) | (~flags & (ints)no));
}

// NaN becomes 0.
INLINE floats confine(floats values, int size)
{
    const floats last = (floats){0} + ((float)size - 1.002F);
    return choose(values > last, last, choose(values > 0, values, (floats){0}));
}

// Four bytes from each of two rows, and how far the point lies beyond the first pixel.
typedef struct {
    ints upper, lower, is_inside;
    floats right, down;
} neighbours;

INLINE neighbours neighbours_of(const lf_warped_plane *plane, floats x, floats y, int pixel_size)
{
    const float *m = plane->warp;
    const floats share = 1 / (m[6] * x + m[7] * y + m[8]);
    const floats wanted_x = (m[0] * x + m[1] * y + m[2]) * share,
                 wanted_y = (m[3] * x + m[4] * y + m[5]) * share;
    const floats own_x = confine(wanted_x, plane->size.width),
                 own_y = confine(wanted_y, plane->size.height);
    const ints column = __builtin_convertvector(own_x, ints),
               row = __builtin_convertvector(own_y, ints),
               offsets = row * plane->stride + column * pixel_size;
    return (neighbours){gather(plane->data, offsets, 1),
                        gather(plane->data + plane->stride, offsets, 1),
                        (own_x == wanted_x) & (own_y == wanted_y), own_x - to_floats(column),
                        own_y - to_floats(row)};
}

// Between two of the four bytes.
INLINE floats interpolate(neighbours around, int first, int second, float zero)
{
    floats rows[2];
    for (int i = 0; i < 2; i++) {
        const ints bytes = i ? around.lower : around.upper;
        const floats left = to_floats(bytes >> 8 * first & 0xff);
        rows[i] = left + around.right * (to_floats(bytes >> 8 * second & 0xff) - left);
    }
    return rows[0] + around.down * (rows[1] - rows[0]) - zero;
}

INLINE void sum_terms(const lf_warped_plane *plane, const lf_pixel_chunk *chunks, int count,
                      int first_term, lf_pixel_sums *sums)
{
    floats totals[LF_TERMS + 1][PARTS] = {{{0}}};
    for (int part = 0; part < PARTS; part++) {
        for (const lf_pixel_chunk *chunk = chunks; chunk < chunks + count; chunk++) {
            const floats x = part_of(chunk->x, part), y = part_of(chunk->y, part);
            const floats seen = interpolate(neighbours_of(plane, x, y, 1), 0, 1, 128) *
                                part_of(chunk->weight, part);
            const floats across = seen * part_of(chunk->across, part),
                         down = seen * part_of(chunk->down, part),
                         inwards = -(across * x + down * y);
            const floats terms[LF_TERMS + 1] = {
                across * x,  across * y,  across,
                down * x,    down * y,    down,
                inwards * x, inwards * y, seen * part_of(chunk->level, part),
                seen,        seen * seen};
            UNROLLED
            for (int i = first_term; i <= LF_TERMS; i++)
                totals[i][part] += terms[i];
        }
    }
    for (int i = 0; i < LF_TERMS; i++)
        sums->products[i] = i < first_term ? 0 : add_up(totals[i]);
    sums->squares = add_up(totals[LF_TERMS]);
}

static void sum_pixels(const lf_warped_plane *levels, const lf_pixel_chunk *chunks, int count,
                       bool with_jacobian, lf_pixel_sums *sums)
{
    if (with_jacobian)
        sum_terms(levels, chunks, count, 0, sums);
    else
        sum_terms(levels, chunks, count, LF_WARP_ENTRIES, sums);
}

static lf_edge_sums sum_edges(const lf_warped_plane *directions, const lf_edge_chunk *chunks,
                              int count, float cosine, float sine)
{
    floats products[PARTS] = {{0}}, lengths[PARTS] = {{0}};
    for (int part = 0; part < PARTS; part++) {
        for (const lf_edge_chunk *chunk = chunks; chunk < chunks + count; chunk++) {
            const neighbours around =
                neighbours_of(directions, part_of(chunk->x, part), part_of(chunk->y, part), 2);
            const floats own_cosine = part_of(chunk->cosine, part),
                         own_sine = part_of(chunk->sine, part);
            const floats product =
                (own_cosine * cosine - own_sine * sine) *
                    interpolate(around, 0, 2, DIRECTION_ZERO) +
                (own_sine * cosine + own_cosine * sine) * interpolate(around, 1, 3, DIRECTION_ZERO);
            products[part] += choose(around.is_inside, product, (floats){0});
            lengths[part] += choose(around.is_inside, part_of(chunk->length, part), (floats){0});
        }
    }
    return (lf_edge_sums){add_up(products) / DIRECTION_UNIT, add_up(lengths)};
}

enum { WORDS = 2 * LANES };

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
    uint32_t weights[DESCRIPTOR_VALUES / 2];
    shorts best, found_in; // for each lane: the product, and the vector that it was in
    int correction;
} query;

static void prepare_query(query *self, const int8_t *descriptor)
{
    *self = (query){.best = (shorts){0} + INT16_MIN};
    for (int i = 0; i < DESCRIPTOR_VALUES; i += 2) {
        self->weights[i / 2] = weight_pair(descriptor[i], descriptor[i + 1]);
        self->correction -= DIRECTION_ZERO * (descriptor[i] + descriptor[i + 1]);
    }
}

static nearest_descriptor best_of_lanes(const query *self)
{
    nearest_descriptor best = {0, INT_MIN};
    for (int lane = 0; lane < WORDS; lane++) {
        const nearest_descriptor own = {self->found_in[lane] * WORDS + lane, self->best[lane]};
        if (own.product > best.product || (own.product == best.product && own.index < best.index))
            best = own;
    }
    return best;
}

static void find_nearest(const int8_t *const descriptors[LF_QUERIES], const uint8_t *blocks,
                         int block_count, nearest_descriptor nearest[LF_QUERIES])
{
    query queries[LF_QUERIES];
    for (int i = 0; i < LF_QUERIES; i++)
        prepare_query(&queries[i], descriptors[i]);
    for (ptrdiff_t first = 0; first < (ptrdiff_t)block_count * LF_DESCRIPTOR_BLOCK;
         first += WORDS) {
        const ptrdiff_t within = first % LF_DESCRIPTOR_BLOCK;
        const uint8_t *pairs = &blocks[(first - within) * DESCRIPTOR_VALUES + 2 * within];
        words sums[LF_QUERIES] = {{0}};
        for (int part = 0; part < DESCRIPTOR_VALUES / 2;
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

const lf_pose_functions FOR_THIS_ISA(lf_pose_functions_) = {
    .sum_pixels = sum_pixels,
    .sum_edges = sum_edges,
    .chroma_tensors = chroma_tensors,
    .directions = directions,
    .smooth = smooth,
    .respond = respond,
    .flag_peaks = flag_peaks,
    .find_nearest = find_nearest,
};
