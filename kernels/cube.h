// Looks a pixel up in a colour table, between the four points of the tetrahedron that holds it.
#ifndef __OPENCL_VERSION__
#include "cube_layout.h"
#endif

// In 32768ths of the distance between two points.
static inline int cube_position(IN_GLOBAL_MEMORY const int *table, cube_parameter cube, int channel,
                                int colour)
{
    int share = between(colour >> (CUBE_FACTOR_BITS - 16), 0, 65535);
    if (cube.curve_bits)
        share = table[CUBE_POINTS + 2 * cube.points * cube.points * cube.points +
                      (channel << cube.curve_bits) + (share >> (16 - cube.curve_bits))];
    return share * (cube.points - 1) >> 1;
}

static inline int cube_sum_bits(place at)
{
    return 23 - (sizeof(sample) > 1 ? at.input.extra_bits : 0);
}

static inline sample cube_sample(unsigned total, place at)
{
    const int bits = cube_sum_bits(at);
    return (sample)((total + (1U << (bits - 1))) >> bits);
}

// For a cell with a corner beyond 0 to 1.
static inline pixel cube_clipped(IN_GLOBAL_MEMORY const int *part, int count, const int corners[4],
                                 const int weights[4], place at)
{
    int sums[3] = {part[3], part[CUBE_MATRIX_ROW + 3], part[2 * CUBE_MATRIX_ROW + 3]};
    for (int channel = 0; channel < 3; channel++) {
        // The products need 45 bits, so they are summed in two halves.
        int upper = 0, lower = 16384;
        for (int i = 0; i < 4; i++) {
            const int value = part[CUBE_PLANES + channel * count + corners[i]];
            upper += (value >> 15) * weights[i];
            lower += (value & 32767) * weights[i];
        }
        const int colour = between(upper + (lower >> 15), 0, 65535);
        for (int i = 0; i < 3; i++)
            sums[i] += colour * part[i * CUBE_MATRIX_ROW + channel];
    }
    const int most = (2 * at.levels.neutral - 1) << cube_sum_bits(at);
    const pixel result = {cube_sample((unsigned)between(sums[0], 0, most), at),
                          cube_sample((unsigned)between(sums[1], 0, most), at),
                          cube_sample((unsigned)between(sums[2], 0, most), at)};
    return result;
}

static inline pixel through_cube(pixel p, place at, cube_parameter cube)
{
    IN_GLOBAL_MEMORY const int *table =
        (IN_GLOBAL_MEMORY const int *)(at.input.assets + cube.offset);
    const int luma = (p.y - at.levels.black) * table[CUBE_LUMA_FACTOR];
    const int u = p.u - at.levels.neutral, v = p.v - at.levels.neutral;
    const int red = cube_position(table, cube, 0, luma + v * table[CUBE_RED_FROM_V]);
    const int green = cube_position(
        table, cube, 1, luma + u * table[CUBE_GREEN_FROM_U] + v * table[CUBE_GREEN_FROM_V]);
    const int blue = cube_position(table, cube, 2, luma + u * table[CUBE_BLUE_FROM_U]);
    const int r = red & 32767, g = green & 32767, b = blue & 32767;
    const int row = cube.points, layer = row * row;
    // The way from the first corner to the last goes along the largest fraction first.
    const int high_rg = r > g ? r : g, low_rg = r > g ? g : r;
    const int high = high_rg > b ? high_rg : b, low = low_rg > b ? b : low_rg;
    const int middle = r + g + b - high - low;
    const int high_step = high_rg > b ? (r > g ? 1 : row) : layer;
    const int low_step = low_rg > b ? layer : (r > g ? row : 1);
    const int first = (red >> 15) + (green >> 15) * row + (blue >> 15) * layer;
    const int last = first + 1 + row + layer;
    const int corners[4] = {first, first + high_step, last - low_step, last};
    const int weights[4] = {32768 - high, high - middle, middle - low, low};
    const int unclipped = table[CUBE_UNCLIPPED], count = row * layer;
    if (unclipped && table[unclipped + CUBE_PLANES + 3 * count + first])
        return cube_clipped(table + unclipped, count, corners, weights, at);
    unsigned totals_y = 0, totals_u = 0, totals_v = 0;
    for (int i = 0; i < 4; i++) {
        const unsigned chroma = (unsigned)table[CUBE_POINTS + count + corners[i]];
        totals_y += (unsigned)(table[CUBE_POINTS + corners[i]] * weights[i]);
        totals_u += (chroma & 65535) * (unsigned)weights[i];
        totals_v += (chroma >> 16) * (unsigned)weights[i];
    }
    const pixel result = {cube_sample(totals_y, at), cube_sample(totals_u, at),
                          cube_sample(totals_v, at)};
    return result;
}
