#include "core/simd/vector.h"
#include "search/cpu/functions.h"

#include "kernels/search/butterflies.h"

// Blocks up to this long stay in the first-level cache through all their stages.
enum { CACHED_LENGTH = 16384 / sizeof(element) };

INLINE void butterfly(element *legs, ptrdiff_t spacing, const float *twiddles, int radix,
                      bool twiddled, bool inverse)
{
    element v[8];
    UNROLLED
    for (ptrdiff_t leg = 0; leg < radix; leg++) {
        v[leg] = legs[leg * spacing];
        if (inverse && twiddled && leg)
            v[leg] = turn(v[leg], twiddles[2 * leg - 2], -twiddles[2 * leg - 1]);
    }
    dft(v, radix);
    UNROLLED
    for (ptrdiff_t leg = 0; leg < radix; leg++) {
        if (!inverse && twiddled && leg)
            v[leg] = turn(v[leg], twiddles[2 * leg - 2], twiddles[2 * leg - 1]);
        // An inverse DFT is a forward one with its outputs mirrored.
        legs[(inverse && leg ? radix - leg : leg) * spacing] = v[leg];
    }
}

INLINE void run_radix(element *data, int count, const lf_fft_stage *stage, int radix, bool inverse)
{
    const int length = stage->length, spacing = length / radix;
    const float *twiddles = stage->twiddles;
    if (spacing == 1 || radix == 8) {
        for (element *block = data; block < data + count; block += radix)
            butterfly(block, 1, NULL, radix, false, inverse);
        return;
    }
    for (element *block = data; block < data + count; block += length) {
        butterfly(block, spacing, NULL, radix, false, inverse);
        for (ptrdiff_t i = 1; i < spacing; i++)
            butterfly(block + i, spacing, twiddles + i * 2 * (radix - 1), radix, true, inverse);
    }
}

INLINE void run_stage(element *data, int count, const lf_fft_stage *stage, bool inverse)
{
    switch (stage->radix) {
    case 2:
        run_radix(data, count, stage, 2, inverse);
        break;
    case 3:
        run_radix(data, count, stage, 3, inverse);
        break;
    case 4:
        run_radix(data, count, stage, 4, inverse);
        break;
    case 5:
        run_radix(data, count, stage, 5, inverse);
        break;
    default:
        run_radix(data, count, stage, 8, inverse);
    }
}

static void forward_stage(element *data, int count, const lf_fft_stage *stage)
{
    run_stage(data, count, stage, false);
}

static void inverse_stage(element *data, int count, const lf_fft_stage *stage)
{
    run_stage(data, count, stage, true);
}

static int first_cached_stage(const lf_fft *fft)
{
    int stage = 0;
    while (fft->stages[stage].length > CACHED_LENGTH)
        stage++;
    return stage;
}

static void forward(const lf_fft *fft, element *data)
{
    const int cached = first_cached_stage(fft), length = fft->stages[cached].length;
    for (int stage = 0; stage < cached; stage++)
        forward_stage(data, fft->length, &fft->stages[stage]);
    for (element *block = data; block < data + fft->length; block += length)
        for (int stage = cached; stage < fft->stage_count; stage++)
            forward_stage(block, length, &fft->stages[stage]);
}

static void inverse(const lf_fft *fft, element *data)
{
    const int cached = first_cached_stage(fft), length = fft->stages[cached].length;
    for (element *block = data; block < data + fft->length; block += length)
        for (int stage = fft->stage_count - 1; stage >= cached; stage--)
            inverse_stage(block, length, &fft->stages[stage]);
    for (int stage = cached - 1; stage >= 0; stage--)
        inverse_stage(data, fft->length, &fft->stages[stage]);
}

INLINE void transpose_block(element *target, const element *source)
{
    UNROLLED
    for (int part = 0; part < 2; part++) {
        floats v[LANES];
        UNROLLED
        for (int i = 0; i < LANES; i++)
            v[i] = part ? source[i].im : source[i].re;
        transpose(v);
        UNROLLED
        for (int i = 0; i < LANES; i++)
            *(part ? &target[i].im : &target[i].re) = v[i];
    }
}

INLINE element *block_at(const lf_tile_fft *fft, const float *tile, int group, int strip)
{
    return (element *)tile + (ptrdiff_t)group * fft->pitch + (ptrdiff_t)strip * LANES;
}

INLINE double load_as(float *strip, const uint8_t *const levels[2], const int centres[2],
                      ptrdiff_t stride, int rows, lf_strip_kind kind)
{
    element *column = (element *)strip, energy = {{0}, {0}};
    const uint8_t *real = levels[0], *imaginary = levels[1];
    const int real_centre = centres[0], imaginary_centre = centres[1];
    for (int y = 0; y < rows; y++, real += stride, imaginary += stride) {
        element value = {
            to_floats(load_samples(real, 0, kind == LF_LOAD_COARSE) - real_centre),
            to_floats(load_samples(imaginary, 0, kind == LF_LOAD_COARSE) - imaginary_centre)};
        if (kind == LF_LOAD_SQUARES)
            value = (element){value.re * value.re, value.im * value.im};
        column[y] = value;
        energy = add(energy, (element){value.re * value.re, value.im * value.im});
    }
    double total = 0;
    for (int lane = 0; lane < LANES; lane++)
        total += (double)energy.re[lane] + energy.im[lane];
    return total * 1.01; // more than the floats can have lost
}

static double load_strip(float *strip, const uint8_t *const levels[2], const int centres[2],
                         ptrdiff_t stride, int rows, lf_strip_kind kind)
{
    return kind == LF_LOAD_COARSE ? load_as(strip, levels, centres, stride, rows, LF_LOAD_COARSE)
                                  : load_as(strip, levels, centres, stride, rows, kind);
}

static void forward_strip(const lf_tile_fft *fft, float *strip, float *tile, int index)
{
    element *column = (element *)strip;
    forward(&fft->down, column);
    for (int group = 0; group < fft->down.length / LANES; group++, column += LANES)
        transpose_block(block_at(fft, tile, group, index), column);
}

static void forward_group(const lf_tile_fft *fft, float *tile, int group)
{
    forward(&fft->across, block_at(fft, tile, group, 0));
}

static void correlate_group(const lf_tile_fft *fft, const float *tile, const float *weights,
                            float *result, int group)
{
    const element *picture = block_at(fft, tile, group, 0);
    const element *pattern = block_at(fft, weights, group, 0);
    element *product = block_at(fft, result, group, 0);
    for (int x = 0, width = fft->across.length; x < width; x++) {
        const element a = picture[x], b = pattern[x];
        product[x] = (element){a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im};
    }
    inverse(&fft->across, product);
}

static void inverse_strip(const lf_tile_fft *fft, float *strip, float *tile, int index, int rows)
{
    element *column = (element *)strip;
    for (int y = 0; y < fft->down.length; y += LANES)
        transpose_block(&column[y], block_at(fft, tile, y / LANES, index));
    inverse(&fft->down, column);
    for (int y = 0; y < rows; y += LANES) {
        element *block = block_at(fft, tile, y / LANES, index);
        UNROLLED
        for (int i = 0; i < LANES; i++) {
            block[i].re = column[y + i].re;
            block[i].im = column[y + i].im;
        }
    }
}

const lf_fft_functions FOR_THIS_ISA(lf_fft_) = {
    .lanes = LANES,
    .load_strip = load_strip,
    .forward_strip = forward_strip,
    .forward_group = forward_group,
    .correlate_group = correlate_group,
    .inverse_strip = inverse_strip,
};
