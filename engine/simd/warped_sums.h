// Sums over a template's points in a warped plane. Every instruction set adds in the same order.
#pragma once

#include "device/pose_functions.h"
#include "simd/vector.h"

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

// What is no number becomes 0.
INLINE floats confine(floats values, int size)
{
    const floats last = (floats){0} + ((float)size - 1.002F);
    return choose(values > last, last, choose(values > 0, values, (floats){0}));
}

INLINE ints gather(const uint8_t *data, ints offsets)
{
#if LANES == 16
    return (ints)_mm512_i32gather_epi32((__m512i)offsets, data, 1);
#elif LANES == 8
    return (ints)_mm256_i32gather_epi32((const int *)data, (__m256i)offsets, 1);
#else
    int32_t words[LANES];
    for (int lane = 0; lane < LANES; lane++)
        memcpy(&words[lane], &data[offsets[lane]], sizeof *words);
    return (ints)load_uints(words);
#endif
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
    return (neighbours){gather(plane->data, offsets), gather(plane->data + plane->stride, offsets),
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
                       bool with_slopes, lf_pixel_sums *sums)
{
    if (with_slopes)
        sum_terms(levels, chunks, count, 0, sums);
    else
        sum_terms(levels, chunks, count, LF_SLOPES, sums);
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
