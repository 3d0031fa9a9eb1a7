#include "render/cpu/simd/own_loops.h"

#include "kernels/geometry.h"

INLINE void flip_plane(const plane_job *self, int size)
{
    const lf_rect area = self->area;
    const int direction = self->arguments[0], last = self->width - 1 - area.x;
    for (int y = area.y; y < area.y + area.h; y++) {
        const uint8_t *restrict in =
            input_row(self, flips_down(direction) ? self->height - 1 - y : y);
        uint8_t *restrict out = target_row(self, y);
        if (!flips_across(direction)) {
            memcpy(out, in + (ptrdiff_t)area.x * size, (size_t)area.w * (size_t)size);
            continue;
        }
        // The processor's own prefetching misses rows that are each read backward.
        const uint8_t *next = input_row(self, flips_down(direction) ? self->height - 3 - y : y + 2);
        for (int x = (last + 1 - area.w) * size; x < (last + 1) * size; x += 64)
            __builtin_prefetch(&next[x]);
        for (int x = 0; x < area.w; x++)
            set_sample(out, x, get_sample(in, last - x, size), size);
    }
}

DEFINE_OWN_LOOP(flip, flip_plane)

enum { CHUNK = 2048, GROUP = 8 };

// For each sample of a chunk, where it lies in a line that begins at the first one's source.
typedef struct {
    int first, count; // of the sources
    int positions[CHUNK];
    // The two sources of each, counted from its group's first, and their weights: a byte for each.
    _Alignas(32) uint16_t sources[CHUNK], weights[CHUNK];
} columns;

INLINE void find_columns(columns *restrict found, zoom_axis axis, const plane_job *self, int x,
                         int count)
{
    const int shift = self->shift_x, width = self->width, whole = lf_round_up(count, 4 * GROUP);
    const int first = zoom_position(axis, shift, x, width) >> 6;
    for (int i = 0; i < whole; i++)
        found->positions[i] = zoom_position(axis, shift, x + i, width) - 64 * first;
    for (int group = 0; LANES > 4 && group + GROUP <= whole; group += GROUP) {
        for (int i = group; i < group + GROUP; i++) {
            const int position = found->positions[i];
            found->sources[i] =
                (uint16_t)(((position >> 6) - (found->positions[group] >> 6)) * 257 + 256);
            found->weights[i] = (uint16_t)((position & 63) * 255 + 64);
        }
    }
    found->first = first;
    found->count =
        FFMIN((zoom_position(axis, shift, x + count - 1, width) >> 6) + 2, width) - first;
}

#if LANES > 4
// Two groups. Nothing is ever reduced, so a group's sources lie within 16 bytes.
INLINE __m256i stretch_groups(const uint8_t *line, const columns *in, int x)
{
    const __m256i near =
        _mm256_loadu2_m128i((const __m128i_u *)&line[in->positions[x + GROUP] >> 6],
                            (const __m128i_u *)&line[in->positions[x] >> 6]);
    const __m256i sums =
        _mm256_maddubs_epi16(_mm256_shuffle_epi8(near, *(const __m256i *)&in->sources[x]),
                             *(const __m256i *)&in->weights[x]);
    return _mm256_mulhrs_epi16(sums, _mm256_set1_epi16(1 << 9));
}
#endif

INLINE void stretch_line(uint8_t *restrict out, const uint8_t *line, const columns *in, int count,
                         int size)
{
    int x = 0;
#if LANES > 4
    for (; size == 1 && x + 4 * GROUP <= count; x += 4 * GROUP) {
        const __m256i packed = _mm256_packus_epi16(stretch_groups(line, in, x),
                                                   stretch_groups(line, in, x + 2 * GROUP));
        _mm256_storeu_si256((__m256i_u *)&out[x], _mm256_permute4x64_epi64(packed, 0xd8));
    }
#endif
    for (; x < count; x++) {
        const int position = in->positions[x];
        set_sample(out, x,
                   zoom_mix(get_sample(line, position >> 6, size),
                            get_sample(line, (position >> 6) + 1, size), position),
                   size);
    }
}

INLINE void mix_rows(uint8_t *restrict line, const uint8_t *above, const uint8_t *below, int count,
                     int position, int size)
{
    const uint8_t lower = position & 63, upper = (uint8_t)(64 - lower);
    for (int x = 0; size == 1 && x < count; x++)
        line[x] = (uint8_t)((uint16_t)(above[x] * upper + below[x] * lower + 32) >> 6);
    for (int x = 0; size == 2 && x < count; x++)
        set_sample(line, x, zoom_mix(get_sample(above, x, 2), get_sample(below, x, 2), position),
                   2);
    // The last source of all has no neighbour, and gives it no weight.
    set_sample(line, count, 0, size);
}

INLINE void zoom_plane(const plane_job *self, int size)
{
    struct {
        float factor, x, y;
    } arg;
    memcpy(&arg, self->arguments, sizeof arg);
    const zoom_axis across = zoom_axis_of(arg.factor, arg.x, self->job->format->width);
    const zoom_axis down = zoom_axis_of(arg.factor, arg.y, self->job->format->height);
    const lf_rect area = self->area;
    _Alignas(64) uint8_t line[2 * CHUNK + 64];
    columns in;
    for (ptrdiff_t done = 0; done < area.w; done += CHUNK) {
        const int count = FFMIN(area.w - (int)done, CHUNK);
        find_columns(&in, across, self, area.x + (int)done, count);
        const ptrdiff_t offset = (ptrdiff_t)in.first * size;
        for (int y = area.y; y < area.y + area.h; y++) {
            const int position = zoom_position(down, self->shift_y, y, self->height);
            mix_rows(line, input_row(self, position >> 6) + offset,
                     input_row(self, (position >> 6) + 1) + offset, in.count, position, size);
            stretch_line(target_row(self, y) + done * size, line, &in, count, size);
        }
    }
}

DEFINE_OWN_LOOP(zoom, zoom_plane)
