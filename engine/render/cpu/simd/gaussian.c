#include "render/cpu/simd/own_loops.h"

enum { CHUNK = 256 };

// For each distance, the two rows whose samples lie that far from those of the result.
typedef struct {
    const uint8_t *before[WEIGHT_REACH + 2], *after[WEIGHT_REACH + 2];
    const int *weights;
    int radius;
} taps;

INLINE void convolve_plainly(uint8_t *restrict out, const taps *in, int count, int size)
{
    for (int first = 0; first < count; first += CHUNK) {
        const int length = FFMIN(count - first, CHUNK);
        int totals[CHUNK];
        for (int x = 0; x < length; x++)
            totals[x] = 1 << (WEIGHT_BITS - 1);
        for (int i = 0; i <= in->radius; i++)
            for (int x = 0; x < length; x++)
                totals[x] += in->weights[i] * (get_sample(in->before[i], first + x, size) +
                                               get_sample(in->after[i], first + x, size));
        for (int x = 0; x < length; x++)
            set_sample(out, first + x, totals[x] >> WEIGHT_BITS, size);
    }
}

#if LANES > 4
#if LANES == 16
typedef __m512i vector;
#define OP(name) _mm512_##name
#else
typedef __m256i vector;
#define OP(name) _mm256_##name
#endif

// The sums of two rows' bytes, as words: those of the low and of the high half of each 128 bits.
INLINE void add_rows(vector sums[2], const taps *in, int distance, int x)
{
    const vector a = (vector)load_uints(&in->before[distance][x]),
                 b = (vector)load_uints(&in->after[distance][x]);
    sums[0] = OP(maddubs_epi16)(OP(unpacklo_epi8)(a, b), OP(set1_epi8)(1));
    sums[1] = OP(maddubs_epi16)(OP(unpackhi_epi8)(a, b), OP(set1_epi8)(1));
}

// Two distances at a time. Packing undoes the order that unpacking makes.
INLINE void convolve_vector(uint8_t *restrict out, const taps *in, const int *pairs, int x)
{
    ints totals[4];
    UNROLLED
    for (int i = 0; i < 4; i++)
        totals[i] = (ints){0} + (1 << (WEIGHT_BITS - 1));
    for (int distance = 0; distance <= in->radius; distance += 2) {
        const vector weights = OP(set1_epi32)(pairs[distance / 2]);
        vector near[2], far[2];
        add_rows(near, in, distance, x);
        add_rows(far, in, distance + 1, x);
        UNROLLED
        for (int i = 0; i < 2; i++) {
            totals[2 * i] += (ints)OP(madd_epi16)(OP(unpacklo_epi16)(near[i], far[i]), weights);
            totals[2 * i + 1] += (ints)OP(madd_epi16)(OP(unpackhi_epi16)(near[i], far[i]), weights);
        }
    }
    const vector result = OP(packus_epi16)(
        OP(packs_epi32)((vector)(totals[0] >> WEIGHT_BITS), (vector)(totals[1] >> WEIGHT_BITS)),
        OP(packs_epi32)((vector)(totals[2] >> WEIGHT_BITS), (vector)(totals[3] >> WEIGHT_BITS)));
    memcpy(&out[x], &result, sizeof result);
}
#endif

INLINE void convolve(uint8_t *restrict out, const taps *in, int count, int size)
{
#if LANES > 4
    if (size == 1 && count >= 4 * LANES) {
        int pairs[WEIGHT_REACH / 2 + 1];
        for (int i = 0; i <= in->radius; i += 2)
            pairs[i / 2] = in->weights[i] | in->weights[i + 1] << 16;
        for (int x = 0; x < count; x += 4 * LANES)
            convolve_vector(out, in, pairs, FFMIN(x, count - 4 * LANES));
        return;
    }
#endif
    convolve_plainly(out, in, count, size);
}

INLINE void blur_plane(const plane_job *self, int size)
{
    const lf_filter_job *job = self->job;
    const bool across = job->stage == 1;
    const int *list =
        &job->table[job->record[STEP_WEIGHTS(across ? self->shift_x : self->shift_y)]];
    const lf_rect area = self->area;
    taps in;
    in.radius = av_clip(list[0], 0, WEIGHT_REACH);
    const ptrdiff_t reach = (ptrdiff_t)in.radius + 1;
    in.weights = list + 1;
    _Alignas(64) uint8_t line[2 * (LF_MAX_SIDE + 2 * WEIGHT_REACH + 2)];
    for (int y = area.y; y < area.y + area.h; y++) {
        if (across)
            copy_with_sides(line, input_row(self, y), area.x - (int)reach,
                            area.x + area.w + (int)reach, self->width, size);
        for (int i = 0; i <= reach; i++) {
            in.before[i] = across ? line + (reach - i) * size
                                  : input_row(self, y - i) + (ptrdiff_t)area.x * size;
            in.after[i] = across ? line + (reach + i) * size
                                 : input_row(self, y + i) + (ptrdiff_t)area.x * size;
        }
        convolve(target_row(self, y), &in, area.w, size);
    }
}

DEFINE_OWN_LOOP(gaussian, blur_plane)
