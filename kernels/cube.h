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

static inline sample cube_sample(unsigned total, place at)
{
    const int bits = 23 - (sizeof(sample) > 1 ? at.input.extra_bits : 0);
    return (sample)((total + (1U << (bits - 1))) >> bits);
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
    const int first = CUBE_POINTS + (red >> 15) + (green >> 15) * row + (blue >> 15) * layer;
    const int last = first + 1 + row + layer;
    const int corners[4] = {first, first + high_step, last - low_step, last};
    const int weights[4] = {32768 - high, high - middle, middle - low, low};
    unsigned totals_y = 0, totals_u = 0, totals_v = 0;
    for (int i = 0; i < 4; i++) {
        const unsigned chroma = (unsigned)table[corners[i] + row * layer];
        totals_y += (unsigned)(table[corners[i]] * weights[i]);
        totals_u += (chroma & 65535) * (unsigned)weights[i];
        totals_v += (chroma >> 16) * (unsigned)weights[i];
    }
    const pixel result = {cube_sample(totals_y, at), cube_sample(totals_u, at),
                          cube_sample(totals_v, at)};
    return result;
}
