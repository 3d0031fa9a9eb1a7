#include "filter/cube.h"

#include "kernels/cube_layout.h"

static void write_factors(int *table, const lf_format *format, double red, double blue)
{
    const double one = 1 << CUBE_FACTOR_BITS, chroma = 2 * one / lf_chroma_swing(format);
    table[CUBE_LUMA_FACTOR] = (int)lround(one / (format->white - format->black));
    table[CUBE_RED_FROM_V] = (int)lround(chroma * (1 - red));
    table[CUBE_BLUE_FROM_U] = (int)lround(chroma * (1 - blue));
    table[CUBE_GREEN_FROM_U] = (int)-lround(chroma * (1 - blue) * blue / (1 - red - blue));
    table[CUBE_GREEN_FROM_V] = (int)-lround(chroma * (1 - red) * red / (1 - red - blue));
}

// Stretched to 16 bits.
static uint32_t point_sample(double value, const lf_format *format)
{
    return (uint32_t)(fmin(value, 2 * format->neutral - 1) * (1 << (16 - format->depth)) + 0.5);
}

// Colours become samples before they are mixed, which comes to the same while none is clipped.
static void write_points(uint32_t *points, const lf_cube_part *lattice, const lf_format *format,
                         double red, double blue)
{
    const int count = lattice->points * lattice->points * lattice->points;
    const double to_u = lf_chroma_swing(format) / (2 - 2 * blue),
                 to_v = lf_chroma_swing(format) / (2 - 2 * red);
    for (int i = 0; i < count; i++) {
        double rgb[3];
        for (int channel = 0; channel < 3; channel++)
            rgb[channel] = av_clipd(lattice->values[i][channel], 0, 1);
        const double luma = red * rgb[0] + (1 - red - blue) * rgb[1] + blue * rgb[2];
        points[i] = point_sample(format->black + luma * (format->white - format->black), format);
        points[count + i] = point_sample(format->neutral + to_u * (rgb[2] - luma), format) |
                            point_sample(format->neutral + to_v * (rgb[0] - luma), format) << 16;
    }
}

static bool is_beyond_range(const float rgb[3])
{
    return FFMIN3(rgb[0], rgb[1], rgb[2]) < 0 || FFMAX3(rgb[0], rgb[1], rgb[2]) > 1;
}

static void write_matrix(int *rows, const lf_format *format, double red, double blue)
{
    const double scale = (1 << (31 - format->depth)) / 65535.0;
    const double luma = scale * (format->white - format->black),
                 chroma = scale * lf_chroma_swing(format) / 2;
    // Of red, of blue, and of all three. Green takes the rest, so that gray stays neutral.
    const double factors[3][3] = {{luma * red, luma * blue, luma},
                                  {-chroma * red / (1 - blue), chroma, 0},
                                  {chroma, -chroma * blue / (1 - red), 0}};
    for (int i = 0; i < 3; i++, rows += CUBE_MATRIX_ROW) {
        rows[0] = (int)lround(factors[i][0]);
        rows[2] = (int)lround(factors[i][1]);
        rows[1] = (int)lround(factors[i][2]) - rows[0] - rows[2];
        rows[3] = (i ? format->neutral : format->black) << (31 - format->depth);
    }
}

static void write_unclipped(int *planes, const lf_cube_part *lattice)
{
    // With more, the sum of a cell's corners would not fit an int.
    const double most = 16383;
    const int row = lattice->points, layer = row * row, count = row * layer;
    for (int i = 0; i < count; i++) {
        for (int channel = 0; channel < 3; channel++)
            planes[channel * count + i] =
                (int)lround(65535 * av_clipd(lattice->values[i][channel], -most, most));
        // A point on one of the far faces begins no cell, so its mark is never read.
        for (int corner = 0; corner < 8 && i + 1 + row + layer < count; corner++)
            if (is_beyond_range(lattice->values[i + (corner & 1) + (corner >> 1 & 1) * row +
                                                (corner >> 2) * layer]))
                planes[3 * count + i] = -1;
    }
}

static double share_of_range(const lf_cube_part *part, int channel, double value)
{
    return av_clipd((value - part->low[channel]) / (part->high[channel] - part->low[channel]), 0,
                    1);
}

static double along_curve(const lf_cube_part *curves, int channel, double value)
{
    if (!curves->points)
        return value;
    const double position = share_of_range(curves, channel, value) * (curves->points - 1);
    const int index = FFMIN((int)position, curves->points - 2);
    const double before = curves->values[index][channel];
    return before + (curves->values[index + 1][channel] - before) * (position - index);
}

static void write_curves(int *curves, int bits, const lf_cube_part *given,
                         const lf_cube_part *lattice)
{
    const int count = 1 << bits;
    for (int channel = 0; channel < 3; channel++) {
        for (int i = 0; i < count; i++) {
            const double colour = along_curve(given, channel, (double)i / (count - 1));
            *curves++ = (int)lround(65535 * share_of_range(lattice, channel, colour));
        }
    }
}

bool lf_cube_prepare(const lf_cube *cube, const lf_format *format, lf_prepared *result,
                     lf_error *error)
{
    float corners[8][3];
    for (int i = 0; i < 8 * 3; i++)
        corners[i / 3][i % 3] = (float)(i / 3 >> i % 3 & 1);
    const lf_cube_part identity = {2, .high = {1, 1, 1}, corners};
    const lf_cube_part *lattice = cube->lattice.points ? &cube->lattice : &identity;
    bool has_curves = cube->curves.points > 0;
    for (int channel = 0; channel < 3; channel++)
        has_curves |= lattice->low[channel] != 0 || lattice->high[channel] != 1;
    const int bits = has_curves ? FFMIN(format->depth + 5, 16) : 0;
    const int count = lattice->points * lattice->points * lattice->points;
    bool goes_beyond = false;
    for (int i = 0; i < count; i++)
        goes_beyond |= is_beyond_range(lattice->values[i]);
    const int curves = CUBE_POINTS + 2 * count, unclipped = curves + (3 << bits);
    const int size = unclipped + (goes_beyond ? CUBE_PLANES + 4 * count : 0);
    *result = (lf_prepared){.data = av_buffer_allocz((size_t)size * sizeof(int)),
                            .shape = {lattice->points, bits}};
    if (!result->data)
        return lf_fail_memory(error);
    int *table = (int *)result->data->data;
    double red = 0, blue = 0;
    lf_matrix_weights(format->matrix, &red, &blue);
    write_factors(table, format, red, blue);
    write_points((uint32_t *)&table[CUBE_POINTS], lattice, format, red, blue);
    if (has_curves)
        write_curves(&table[curves], bits, &cube->curves, lattice);
    if (goes_beyond) {
        table[CUBE_UNCLIPPED] = unclipped;
        write_matrix(&table[unclipped], format, red, blue);
        write_unclipped(&table[unclipped + CUBE_PLANES], lattice);
    }
    return true;
}
