#include "infer/model_input.h"

#include <string.h>

// Where part `index` of `count` begins, in a length.
static int start_of(int index, int count, int length)
{
    return (int)(((int64_t)index * length + count / 2) / count);
}

static void add_rows(int32_t *restrict sums, const AVFrame *frame, const lf_format *format,
                     int plane, int top, int bottom)
{
    const int width = lf_plane_width(format, plane);
    memset(sums, 0, (size_t)width * sizeof *sums);
    for (int y = top; y < bottom; y++) {
        const void *row = lf_sample_address(frame, format, plane, 0, y);
        if (format->sample_size == 1)
            for (int x = 0; x < width; x++)
                sums[x] += ((const uint8_t *)row)[x];
        else
            for (int x = 0; x < width; x++)
                sums[x] += ((const uint16_t *)row)[x];
    }
}

static void average_columns(float *restrict values, int count, const int32_t *restrict sums,
                            int width, float share)
{
    if (count == width) {
        for (int x = 0; x < count; x++)
            values[x] = (float)sums[x] * share;
    } else if (count == 2 * width) {
        for (ptrdiff_t x = 0; x < width; x++)
            values[2 * x] = values[2 * x + 1] = (float)sums[x] * share;
    } else {
        uint32_t totals[LF_MAX_SIDE + 1], total = totals[0] = 0;
        for (int x = 0; x < width; x++)
            totals[x + 1] = total += (uint32_t)sums[x];
        // A part has this many columns, or one more.
        const int fewest = FFMAX(width / count, 1);
        const float shares[2] = {share / (float)fewest, share / (float)(fewest + 1)};
        const int64_t step = ((int64_t)width << 32) / count;
        for (int x = 0, begin = 0; x < count; x++) {
            const int end = (int)(((x + 1) * step + (1U << 31)) >> 32),
                      first = FFMIN(begin, width - 1), after = FFMAX(end, first + 1);
            // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): no row is empty
            values[x] = (float)(totals[after] - totals[first]) * shares[after - first > fewest];
            begin = end;
        }
    }
}

void lf_shrink_row(float *const planes[3], const AVFrame *frame, lf_size size, int y)
{
    const lf_format format = lf_format_of(frame);
    int32_t sums[LF_MAX_SIDE];
    for (int plane = 0; plane < format.planes; plane++) {
        const int height = lf_plane_height(&format, plane),
                  begin = start_of(y, size.height, height),
                  end = start_of(y + 1, size.height, height);
        // Where it is enlarged, that is the one under its middle.
        const int rows = height > size.height ? end - begin : 1,
                  top = height > size.height ? begin : (2 * y + 1) * height / (2 * size.height);
        add_rows(sums, frame, &format, plane, top, top + rows);
        average_columns(planes[plane], size.width, sums, lf_plane_width(&format, plane),
                        1.0F / (float)(rows << (format.depth - 8)));
    }
    for (int x = 0; format.planes == 1 && x < size.width; x++)
        planes[1][x] = planes[2][x] = 128;
}

static inline float within(float value, float top)
{
    const float raised = value > 0 ? value : 0;
    return raised < top ? raised : top;
}

static void convert(float *restrict out, const float *restrict luma, const float *restrict blue,
                    const float *restrict red, int count, const float weights[4], float white)
{
    const float of_luma = weights[0], of_blue = weights[1], of_red = weights[2],
                offset = weights[3];
    for (int x = 0; x < count; x++)
        out[x] = within(luma[x] * of_luma + blue[x] * of_blue + red[x] * of_red + offset, white);
}

void lf_row_to_rgb(float *const rgb[3], float *const yuv[3], int count, const lf_format *format,
                   float white)
{
    double red = 0, blue = 0;
    lf_matrix_weights(format->matrix, &red, &blue);
    const double unit = 1 << (format->depth - 8), green = 1 - red - blue,
                 luma = white * unit / (format->white - format->black),
                 chroma = 2 * white * unit / lf_chroma_swing(format);
    const double shares[3][2] = {
        {0, 1 - red}, {-(1 - blue) * blue / green, -(1 - red) * red / green}, {1 - blue, 0}};
    for (int i = 0; i < 3; i++) {
        const double u = chroma * shares[i][0], v = chroma * shares[i][1];
        const float weights[4] = {(float)luma, (float)u, (float)v,
                                  (float)(-luma * format->black / unit - 128 * (u + v))};
        convert(rgb[i], yuv[0], yuv[1], yuv[2], count, weights, white);
    }
}
