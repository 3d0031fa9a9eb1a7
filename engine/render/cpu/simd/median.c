#include "render/cpu/simd/own_loops.h"

enum { LARGEST_RADIUS = 7, CHUNK = 2048, VECTOR_BYTES = 4 * LANES };
enum { LINE_BYTES = CHUNK + 2 * VECTOR_BYTES };

typedef uint8_t bytes __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t line[LINE_BYTES];

INLINE bytes load(const uint8_t *address)
{
    return (bytes)load_uints(address);
}

// Compilers turn each of these loops into one instruction.
INLINE bytes extreme(bytes a, bytes b, bool is_higher, int size)
{
    bytes narrow = a;
    words wide = (words)a;
    for (int i = 0; size == 1 && i < VECTOR_BYTES; i++)
        narrow[i] = (a[i] < b[i]) == is_higher ? b[i] : a[i];
    for (int i = 0; size == 2 && i < VECTOR_BYTES / 2; i++)
        wide[i] = (((words)a)[i] < ((words)b)[i]) == is_higher ? ((words)b)[i] : ((words)a)[i];
    return size == 1 ? narrow : (bytes)wide;
}

INLINE void order(bytes *values, int first, int second, int size)
{
    const bytes a = values[first], b = values[second];
    values[first] = extreme(a, b, false, size);
    values[second] = extreme(a, b, true, size);
}

// Three or five. The compiler drops the steps that lead only to results that nobody uses.
INLINE void sort(bytes *values, int count, int size)
{
    static const int steps[][2] = {{0, 1}, {1, 2}, {0, 1}, /* and for five: */ {0, 1},
                                   {3, 4}, {2, 4}, {2, 3}, {1, 4},
                                   {0, 3}, {0, 2}, {1, 3}, {1, 2}};
    UNROLLED
    for (int i = 0; i < LF_COUNT(steps); i++)
        if ((i < 3) == (count == 3))
            order(values, steps[i][0], steps[i][1], size);
}

// With its columns sorted, and then its rows, a square has its median on or beside the diagonal.
INLINE bytes median_of_sorted(const line *lines, ptrdiff_t offset, int side, int size)
{
    bytes square[5][5], diagonal[5];
    UNROLLED
    for (int row = 0; row < side; row++) {
        UNROLLED
        for (ptrdiff_t x = 0; x < side; x++)
            square[row][x] = load(&lines[row][offset + x * size]);
        sort(square[row], side, size);
        diagonal[row] = square[row][side - 1 - row];
    }
    sort(diagonal, side, size);
    if (side == 3)
        return diagonal[1];
    bytes middles[3] = {square[0][3], diagonal[2], square[1][4]};
    UNROLLED
    for (int row = 1; row < 4; row++) {
        middles[0] = extreme(middles[0], square[row][3 - row], true, size);
        middles[2] = extreme(middles[2], square[row + 1][4 - row], false, size);
    }
    sort(middles, 3, size);
    return middles[1];
}

// Finds the median bit by bit, by counting the samples below it, as the filter's body does.
#define DEFINE_COUNTING(type, lane)                                                              \
    INLINE bytes median_of_##type(const line *lines, ptrdiff_t offset, int side, int top_bit)    \
    {                                                                                            \
        type middle = {0};                                                                       \
        for (int bit = top_bit; bit > 0; bit >>= 1) {                                            \
            const type tried = middle | (lane)bit;                                               \
            type below = {0};                                                                    \
            for (int row = 0; row < side; row++)                                                 \
                for (int x = 0; x < side; x++)                                                   \
                    below -=                                                                     \
                        (type)((type)load(&lines[row][offset + x * (int)sizeof(lane)]) < tried); \
            middle |= (type)(below <= (lane)(side * side / 2)) & (lane)bit;                      \
        }                                                                                        \
        return (bytes)middle;                                                                    \
    }
DEFINE_COUNTING(bytes, uint8_t)
DEFINE_COUNTING(words, uint16_t)

// It also prefetches the row that the result will go to.
INLINE void sort_columns(line *lines, const uint8_t *const *rows, const uint8_t *out, int offset,
                         int count, int side, int size)
{
    for (ptrdiff_t x = 0; x < count; x += VECTOR_BYTES) {
        const ptrdiff_t at = FFMIN(x, count - VECTOR_BYTES);
        __builtin_prefetch(&out[at], 1);
        bytes column[5];
        UNROLLED
        for (int row = 0; row < side; row++)
            column[row] = load(&rows[row][at]);
        sort(column, side, size);
        UNROLLED
        for (int row = 0; row < side; row++)
            memcpy(&lines[row][offset + at], &column[row], VECTOR_BYTES);
    }
}

// Of one row. `sorted_side` is 3, 5, or 0 for counting.
INLINE void filter_chunk(const plane_job *self, line *lines, lf_rect chunk, int sorted_side,
                         int size)
{
    const int radius = self->arguments[0], side = sorted_side ? sorted_side : 2 * radius + 1;
    const int begin = chunk.x - radius, end = chunk.x + chunk.w + radius;
    const int first = FFMAX(begin, 0), inside = (FFMIN(end, self->width) - first) * size;
    const bool sorts = sorted_side && chunk.w * size >= VECTOR_BYTES;
    const uint8_t *rows[2 * LARGEST_RADIUS + 1];
    for (int row = 0; row < side; row++)
        rows[row] = input_row(self, chunk.y + row - radius) + (ptrdiff_t)first * size;
    uint8_t *out = target_row(self, chunk.y) + (ptrdiff_t)(chunk.x - self->area.x) * size;
    if (sorts)
        sort_columns(lines, rows, out, (first - begin) * size, inside, side, size);
    for (int row = 0; row < side; row++) {
        if (!sorts)
            memcpy(&lines[row][(ptrdiff_t)(first - begin) * size], rows[row], (size_t)inside);
        repeat_sides(lines[row], begin, end, self->width, size);
    }
    const int count = chunk.w * size, top_bit = self->job->format->neutral;
    const uint8_t *next = input_row(self, chunk.y + radius + 1) + (ptrdiff_t)first * size;
    for (ptrdiff_t x = 0; x < count; x += VECTOR_BYTES) {
        const ptrdiff_t at = FFMAX(FFMIN(x, count - VECTOR_BYTES), 0);
        if (sorts) {
            __builtin_prefetch(&next[at]);
            const bytes result = median_of_sorted(lines, at, side, size);
            memcpy(&out[at], &result, VECTOR_BYTES);
            continue;
        }
        const bytes result = size == 1 ? median_of_bytes(lines, at, side, top_bit)
                                       : median_of_words(lines, at, side, top_bit);
        memcpy(&out[at], &result, (size_t)FFMIN(count, VECTOR_BYTES));
    }
}

INLINE void filter_plane(const plane_job *self, int size)
{
    // A line begins with its left margin, after which it is aligned.
    _Alignas(64) uint8_t space[(2 * LARGEST_RADIUS + 2) * LINE_BYTES];
    line *lines = (line *)&space[64 - self->arguments[0] * size];
    const lf_rect area = self->area;
    for (int y = area.y; y < area.y + area.h; y++) {
        for (int x = area.x; x < area.x + area.w; x += CHUNK / size) {
            const lf_rect chunk = {x, y, FFMIN(area.x + area.w - x, CHUNK / size), 1};
            if (self->arguments[0] == 1)
                filter_chunk(self, lines, chunk, 3, size);
            else if (self->arguments[0] == 2)
                filter_chunk(self, lines, chunk, 5, size);
            else
                filter_chunk(self, lines, chunk, 0, size);
        }
    }
}

DEFINE_OWN_LOOP(median, filter_plane)
