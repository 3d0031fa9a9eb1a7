// Correlation by FFT, with the stages and the error bound of engine/search/fft.h. A work group
// transforms a few lines in local memory, in place. A line is two rows or two columns of a tile,
// one in each lane, and a float4 holds an element's real parts and then its imaginary ones.
//
// Between the passes a tile is stored as lines of rows. A spectrum is stored as lines of columns.

// A stage is its radix, its legs' spacing, its first twiddle, and a reciprocal of the spacing.
typedef struct {
    global const int4 *stages;
    global const float2 *twiddles; // for each leg, those of all butterflies
    int stage_count, length, lines;
    local float4 *data;
} lines;

#define LINE_PARAMETERS                                                                     \
    global const int4 *restrict stages, global const float2 *restrict twiddles, int4 shape, \
        local float4 *data
#define LINES                                             \
    {                                                     \
        stages, twiddles, shape.x, shape.y, shape.z, data \
    }

#define FOR_SHARE(i, count) for (int i = get_local_id(0); i < (count); i += get_local_size(0))

// The gaps keep the legs of neighbouring butterflies in different banks.
INLINE local float4 *slot(const lines *own, int index)
{
    return &own->data[index + (index >> FFT_GAP_SHIFT)];
}

INLINE void run_radix(const lines *own, int4 stage, int radix, bool inverse)
{
    const int spacing = stage.y;
    FOR_SHARE (i, own->lines * own->length / radix) {
        const int block = (uint)(i * stage.w) >> FFT_RECIPROCAL_SHIFT, within = i - block * spacing;
        const int first = block * spacing * radix + within;
        global const float2 *twiddles = &own->twiddles[stage.z + within];
        element v[8];
        UNROLLED
        for (int leg = 0; leg < radix; leg++) {
            const float4 value = *slot(own, first + leg * spacing);
            v[leg] = (element){value.lo, value.hi};
            if (inverse && leg && spacing > 1) {
                const float2 twiddle = twiddles[(leg - 1) * spacing];
                v[leg] = turn(v[leg], twiddle.x, -twiddle.y);
            }
        }
        dft(v, radix);
        UNROLLED
        for (int leg = 0; leg < radix; leg++) {
            if (!inverse && leg && spacing > 1) {
                const float2 twiddle = twiddles[(leg - 1) * spacing];
                v[leg] = turn(v[leg], twiddle.x, twiddle.y);
            }
            // An inverse DFT is a forward one with its outputs mirrored.
            *slot(own, first + (inverse && leg ? radix - leg : leg) * spacing) =
                (float4)(v[leg].re, v[leg].im);
        }
    }
}

INLINE void transform(const lines *own, bool inverse)
{
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < own->stage_count; i++) {
        const int4 stage = own->stages[inverse ? own->stage_count - 1 - i : i];
        if (stage.x == 8)
            run_radix(own, stage, 8, inverse);
        else if (stage.x == 4)
            run_radix(own, stage, 4, inverse);
        else if (stage.x == 3)
            run_radix(own, stage, 3, inverse);
        else
            run_radix(own, stage, 5, inverse);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// One lane of two elements becomes both lanes of one.
INLINE float4 cross_over(float4 first, float4 second, int lane)
{
    return lane ? (float4)(first.y, second.y, first.w, second.w)
                : (float4)(first.x, second.x, first.z, second.z);
}

INLINE float2 load_levels(global const uchar *levels, int pitch, int4 area, int x, int y)
{
    global const uchar *top = &levels[(area.y + y) * pitch + area.x + x];
    return (float2)(x < area.z && y < area.w ? top[0] - 128 : 0,
                    x < area.z && y + 1 < area.w ? top[pitch] - 128 : 0);
}

INLINE float2 load_weights(global const short *weights, global const member *pattern, int x, int y)
{
    global const short *top = &weights[pattern->first_weight + y * pattern->stride + x];
    return (float2)(x < pattern->width && y < pattern->height ? top[0] : 0,
                    x < pattern->width && y + 1 < pattern->height ? top[pattern->stride] : 0);
}

// The second dimension counts pairs of tiles, or patterns if there are no tiles.
kernel void forward_rows(LINE_PARAMETERS, global const uchar *restrict levels, int pitch,
                         global tile_place *restrict tiles, global const short *restrict weights,
                         global const member *restrict members, int first, float scale,
                         global float4 *restrict rows)
{
    local uint group_energy;
    const lines own = LINES;
    const int index = get_global_id(1), first_line = get_group_id(0) * own.lines;
    global tile_place *pair = tiles ? &tiles[first + 2 * index] : 0;
    const int4 real = pair ? pair[0].area : 0, imaginary = pair ? pair[1].area : 0;
    if (get_local_id(0) == 0)
        group_energy = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint energy = 0;
    for (int line = 0; line < own.lines; line++) {
        const int y = 2 * (first_line + line);
        FOR_SHARE (x, own.length) {
            const float4 value =
                pair ? (float4)(load_levels(levels, pitch, real, x, y),
                                load_levels(levels, pitch, imaginary, x, y))
                     : (float4)(load_weights(weights, &members[first + index], x, y) * scale, 0, 0);
            const float4 squares = value * value;
            energy += (uint)(squares.x + squares.y + squares.z + squares.w);
            *slot(&own, line * own.length + x) = value;
        }
    }
    atomic_add(&group_energy, energy);
    transform(&own, false);
    if (pair && get_local_id(0) == 0)
        atomic_add(&pair->energy, group_energy / ENERGY_UNIT + 1);
    rows += (index * shape.w + first_line) * own.length;
    FOR_SHARE (i, own.lines * own.length)
        rows[i] = *slot(&own, i);
}

kernel void forward_columns(LINE_PARAMETERS, global const float4 *restrict rows,
                            global float4 *restrict spectra, int first)
{
    const lines own = LINES;
    const int index = get_global_id(1), first_line = get_group_id(0) * own.lines;
    rows += index * shape.w * own.length + 2 * first_line;
    for (int line = 0; line < own.lines; line++) {
        FOR_SHARE (y, own.length) {
            global const float4 *pair = &rows[(y & ~1) * shape.w + 2 * line];
            *slot(&own, line * own.length + y) = cross_over(pair[0], pair[1], y & 1);
        }
    }
    transform(&own, false);
    spectra += ((first + index) * shape.w + first_line) * own.length;
    FOR_SHARE (i, own.lines * own.length)
        spectra[i] = *slot(&own, i);
}

// Of a pair's correlations: those of its positions, and of their neighbours.
INLINE int rows_needed(global const tile_place *pair)
{
    return max(pair[0].owned.w + 2, pair[1].owned.w + 2);
}

// In these two, the second dimension counts `pairs` for each pattern. `batch` holds the first tile,
// that number, and the first pattern's spectrum.
kernel void inverse_columns(LINE_PARAMETERS, global const tile_place *restrict tiles, int4 batch,
                            global const float4 *restrict spectra,
                            global const float4 *restrict pattern_spectra,
                            global float4 *restrict rows)
{
    const lines own = LINES;
    const int index = get_global_id(1), pair = index % batch.y, pattern = batch.z + index / batch.y;
    const int first_line = get_group_id(0) * own.lines;
    spectra += (pair * shape.w + first_line) * own.length;
    pattern_spectra += (pattern * shape.w + first_line) * own.length;
    FOR_SHARE (i, own.lines * own.length) {
        const float4 a = spectra[i], b = pattern_spectra[i];
        *slot(&own, i) = (float4)(a.lo * b.lo + a.hi * b.hi, a.hi * b.lo - a.lo * b.hi);
    }
    transform(&own, true);
    rows += index * shape.w * own.length + 2 * first_line;
    const int height = (rows_needed(&tiles[batch.x + 2 * pair]) + 1) & ~1;
    for (int line = 0; line < own.lines; line++) {
        FOR_SHARE (y, height) {
            const int even = line * own.length + (y & ~1);
            rows[(y & ~1) * shape.w + 2 * line + (y & 1)] =
                cross_over(*slot(&own, even), *slot(&own, even + 1), y & 1);
        }
    }
}

// In place. A line becomes four rows of floats: two of the first tile, and two of the second.
kernel void inverse_rows(LINE_PARAMETERS, global const tile_place *restrict tiles, int4 batch,
                         global float4 *rows)
{
    lines own = LINES;
    const int index = get_global_id(1), first_line = get_group_id(0) * own.lines;
    const int needed = (rows_needed(&tiles[batch.x + 2 * (index % batch.y)]) + 1) / 2;
    own.lines = clamp(needed - first_line, 0, own.lines);
    rows += (index * shape.w + first_line) * own.length;
    FOR_SHARE (i, own.lines * own.length)
        *slot(&own, i) = rows[i];
    barrier(CLK_GLOBAL_MEM_FENCE);
    transform(&own, true);
    for (int line = 0; line < own.lines; line++) {
        global float *row = (global float *)&rows[line * own.length];
        FOR_SHARE (x, own.length) {
            const float4 value = *slot(&own, line * own.length + x);
            row[x] = value.x;
            row[x + own.length] = value.y;
            row[x + 2 * own.length] = value.z;
            row[x + 3 * own.length] = value.w;
        }
    }
}
