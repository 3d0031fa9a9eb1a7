// The filter `lut`, as kernels/cube.h has it: compilers do not gather by themselves.
#include "render/cpu/simd/own_loops.h"

#include "kernels/cube_layout.h"

typedef struct {
    const int *table, *unclipped; // the second may be null
    int points, curve_bits, share;
    int black, neutral, sum_bits;
} grading;

INLINE ints choose(ints test, ints yes, ints no)
{
    return (test & yes) | (~test & no);
}

// Compilers turn each of these loops into one instruction.
INLINE ints higher(ints a, ints b)
{
    ints result = a;
    for (int i = 0; i < LANES; i++)
        result[i] = FFMAX(a[i], b[i]);
    return result;
}

INLINE ints lower(ints a, ints b)
{
    ints result = a;
    for (int i = 0; i < LANES; i++)
        result[i] = FFMIN(a[i], b[i]);
    return result;
}

INLINE ints within(ints value, int most)
{
    const ints zero = {0};
    return lower(higher(value, zero), zero + most);
}

INLINE ints position_of(const grading *self, int channel, ints colour)
{
    ints share = within(colour >> (CUBE_FACTOR_BITS - 16), 65535);
    if (self->curve_bits)
        share = gather(&self->table[CUBE_POINTS + 2 * self->points * self->points * self->points +
                                    (channel << self->curve_bits)],
                       share >> (16 - self->curve_bits), 4);
    return share * (self->points - 1) >> 1;
}

INLINE ints result_of(const grading *self, ints old, uints total)
{
    const ints graded = (ints)((total + (1U << (self->sum_bits - 1))) >> self->sum_bits);
    return old + (((graded - old) * self->share + 128) >> 8);
}

// Replaces the totals of the pixels whose cell has a corner beyond 0 to 1.
INLINE void clip_totals(const grading *self, const ints corners[4], const ints weights[4],
                        uints totals[3])
{
    const int *part = self->unclipped, count = self->points * self->points * self->points;
    const ints zero = {0}, is_beyond = gather(&part[CUBE_PLANES + 3 * count], corners[0], 4);
    if (!lanes_at_least(to_floats(-is_beyond), to_floats(zero + 1)))
        return;
    ints colours[3];
    UNROLLED
    for (int channel = 0; channel < 3; channel++) {
        ints upper_half = zero, lower_half = zero + 16384;
        UNROLLED
        for (int i = 0; i < 4; i++) {
            const ints value = gather(&part[CUBE_PLANES + channel * count], corners[i], 4);
            upper_half += (value >> 15) * weights[i];
            lower_half += (value & 32767) * weights[i];
        }
        colours[channel] = within(upper_half + (lower_half >> 15), 65535);
    }
    UNROLLED
    for (int i = 0; i < 3; i++) {
        const int *row = &part[i * CUBE_MATRIX_ROW];
        const ints total = row[3] + colours[0] * row[0] + colours[1] * row[1] + colours[2] * row[2];
        totals[i] = (uints)choose(
            is_beyond, within(total, (2 * self->neutral - 1) << self->sum_bits), (ints)totals[i]);
    }
}

typedef struct {
    ints y, u, v;
} pixels;

// The compiler drops the work for chroma where nobody uses it.
INLINE pixels grade(const grading *self, pixels p)
{
    const int *table = self->table, row = self->points, layer = row * row;
    const ints zero = {0}, luma = (p.y - self->black) * table[CUBE_LUMA_FACTOR];
    const ints u = p.u - self->neutral, v = p.v - self->neutral;
    const ints red = position_of(self, 0, luma + v * table[CUBE_RED_FROM_V]);
    const ints green =
        position_of(self, 1, luma + (u * table[CUBE_GREEN_FROM_U] + v * table[CUBE_GREEN_FROM_V]));
    const ints blue = position_of(self, 2, luma + u * table[CUBE_BLUE_FROM_U]);
    const ints r = red & 32767, g = green & 32767, b = blue & 32767;
    const ints high = higher(higher(r, g), b), low = lower(lower(r, g), b);
    const ints middle = r + g + b - high - low;
    // Where two fractions are equal, the corner between them has no weight.
    const ints high_step = choose(r == high, zero + 1, choose(g == high, zero + row, zero + layer));
    const ints low_step = choose(r == low, zero + 1, choose(g == low, zero + row, zero + layer));
    const ints first = (red >> 15) + (green >> 15) * row + (blue >> 15) * layer;
    const ints last = first + (1 + row + layer);
    const ints corners[4] = {first, first + high_step, last - low_step, last};
    const ints weights[4] = {32768 - high, high - middle, middle - low, low};
    uints totals[3] = {{0}};
    UNROLLED
    for (int i = 0; i < 4; i++) {
        const uints chroma = (uints)gather(&table[CUBE_POINTS + row * layer], corners[i], 4);
        totals[0] += (uints)(gather(&table[CUBE_POINTS], corners[i], 4) * weights[i]);
        totals[1] += (chroma & 65535) * (uints)weights[i];
        totals[2] += (chroma >> 16) * (uints)weights[i];
    }
    if (self->unclipped)
        clip_totals(self, corners, weights, totals);
    return (pixels){result_of(self, p.y, totals[0]), result_of(self, p.u, totals[1]),
                    result_of(self, p.v, totals[2])};
}

// `count` bytes, `size` of them to a lane.
INLINE ints load_some(const uint8_t *from, int count, int size)
{
    uint8_t padded[4 * LANES] = {0};
    if (count < LANES * size)
        from = memcpy(padded, from, (size_t)count);
    return size == 4 ? (ints)load_uints(from) : load_samples(from, 0, size == 2);
}

INLINE void store_some(uint8_t *to, ints values, int count, int size)
{
    typedef uint16_t halves __attribute__((vector_size(2 * LANES)));
    typedef uint8_t bytes __attribute__((vector_size(LANES)));
    const halves wide = __builtin_convertvector(values, halves);
    const bytes narrow = __builtin_convertvector(wide, bytes);
    memcpy(to,
           size == 4   ? (const void *)&values
           : size == 2 ? (const void *)&wide
                       : &narrow,
           (size_t)count);
}

typedef struct {
    const uint8_t *from[4]; // the upper row of luma, U, V, and the lower row or null
    uint8_t *to[4];
} rows;

// A lane holds the luma of the one or two pixels side by side that share its chroma.
INLINE pixels grade_luma(const grading *self, const rows *in, int which, pixels p, ptrdiff_t x,
                         int count, int size, int shift_x)
{
    const ints luma = load_some(in->from[which] + x * size, count * size, size << shift_x);
    p.y = luma & (size == 1 ? 255 : 65535);
    const pixels left = grade(self, p);
    p.y = (ints)((uints)luma >> 8 * size);
    const uints right = shift_x ? (uints)grade(self, p).y << 8 * size : (uints){0};
    store_some(in->to[which] + x * size, left.y | (ints)right, count * size, size << shift_x);
    return left;
}

// `count` pixels from `x` on, in one row or two.
INLINE void grade_block(const grading *self, const rows *in, ptrdiff_t x, int count, int size,
                        int shift_x)
{
    const ptrdiff_t at = (x >> shift_x) * size;
    const int length = AV_CEIL_RSHIFT(count, shift_x) * size;
    pixels p = {.u = (ints){0} + self->neutral, .v = (ints){0} + self->neutral};
    if (in->from[1]) {
        p.u = load_some(in->from[1] + at, length, size);
        p.v = load_some(in->from[2] + at, length, size);
    }
    if (in->from[3])
        grade_luma(self, in, 3, p, x, count, size, shift_x);
    p = grade_luma(self, in, 0, p, x, count, size, shift_x);
    if (in->from[1]) {
        store_some(in->to[1] + at, p.u, length, size);
        store_some(in->to[2] + at, p.v, length, size);
    }
}

// The commonest format has a loop of its own, for whole blocks.
static void grade_row(const grading *self, const rows *in, int width, int size, int shift_x)
{
    const int block = LANES << shift_x;
    int x = 0;
    for (; size == 1 && shift_x == 1 && x + block <= width; x += block)
        grade_block(self, in, x, 2 * LANES, 1, 1);
    for (; x < width; x += block)
        grade_block(self, in, x, FFMIN(width - x, block), size, shift_x);
}

static rows rows_at(const lf_filter_job *job, int y)
{
    const lf_format *format = job->format;
    rows result = {0};
    for (int i = 0; i < 4; i++) {
        const int plane = i % 3, x = plane ? job->area.x >> format->shift_x : job->area.x;
        const int row = plane ? y >> format->shift_y : y + i / 3;
        if (i < 3 ? i >= format->planes : !format->shift_y || row == job->area.y + job->area.h)
            continue;
        result.from[i] = lf_sample_address(job->source, format, plane, x, row);
        result.to[i] = lf_sample_address(job->target, format, plane, x, row);
    }
    return result;
}

void OWN_LOOP_NAME(lut)(const lf_filter_job *job);
void OWN_LOOP_NAME(lut)(const lf_filter_job *job)
{
    struct {
        int offset, points, curve_bits;
        float amount;
    } arg;
    memcpy(&arg, &job->record[STEP_ARGUMENTS], sizeof arg);
    const lf_format *format = job->format;
    const int *table = (const int *)job->asset;
    const grading self = {.table = table,
                          .unclipped = table[CUBE_UNCLIPPED] ? table + table[CUBE_UNCLIPPED] : NULL,
                          .points = arg.points,
                          .curve_bits = arg.curve_bits,
                          .share = (int)(arg.amount * 256 + 0.5F),
                          .black = format->black,
                          .neutral = format->neutral,
                          .sum_bits = 31 - format->depth};
    const lf_rect area = job->area;
    for (int y = area.y; y < area.y + area.h; y += 1 << format->shift_y) {
        const rows in = rows_at(job, y);
        grade_row(&self, &in, area.w, format->sample_size, format->shift_x);
    }
}
