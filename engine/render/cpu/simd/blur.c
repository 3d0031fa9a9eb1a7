// The three windows of `blur`. Each first has its top row of area sums taken from its bottom one,
// and with their ends repeated the sides of the picture need no loop of their own.
#include "render/cpu/simd/own_loops.h"

typedef uint16_t sample; // the deepest, for the filters' own helpers
#include "filter/built_in.h"

enum { WINDOWS = 3, CHUNK = 1024, AHEAD = 3, LONGEST = CHUNK + 2 * AREA_REACH + 2 + LANES };

typedef struct {
    int x, y;
} extent;

// In the plane's samples, from a sample to the first of its window and to the one after the last.
typedef struct {
    int before, after, rows;
    uint32_t sums[LONGEST]; // up to each column, from the first window's left side on
} window;

INLINE const uint32_t *sums_of(const plane_job *self, int y)
{
    const lf_format *format = self->job->format;
    return self->job->area_sums +
           (ptrdiff_t)(self->plane * (format->height + 1) + y) * (format->width + 1);
}

INLINE void prepare_window(window *own, const plane_job *self, extent reach, int begin, int count,
                           int y)
{
    const lf_format *format = self->job->format;
    const int row = y << self->shift_y, top = FFMAX(row - reach.y, 0) >> self->shift_y,
              bottom = AV_CEIL_RSHIFT(FFMIN(row + reach.y + 1, format->height), self->shift_y);
    own->before = -reach.x >> self->shift_x;
    own->after = (reach.x >> self->shift_x) + 1;
    own->rows = bottom - top;
    const ptrdiff_t start = begin + own->before;
    const uint32_t *restrict upper = sums_of(self, top), *restrict lower = sums_of(self, bottom);
    const int end = begin + count + own->after, first = FFMAX(begin + own->before, 0),
              last = FFMIN(end - 1, self->width);
    for (int x = first; x <= last; x++)
        own->sums[x - start] = lower[x] - upper[x];
    for (ptrdiff_t x = start; x < first; x++)
        own->sums[x - start] = lower[first] - upper[first];
    for (int x = last + 1; x < end + LANES; x++)
        own->sums[x - start] = lower[last] - upper[last];
}

// The lowest row of a window is the only one that is not in the cache yet.
INLINE void fetch_ahead(const plane_job *self, int begin, int count, int y)
{
    const uint32_t *row = sums_of(self, FFMIN(y, self->height));
    for (int x = begin; x < begin + count; x += 16)
        __builtin_prefetch(&row[x], 0, 2);
}

// It goes on to a whole number of vectors.
INLINE void average(int *restrict means, const window *restrict windows, int begin, int count,
                    int width)
{
    for (int x = 0; x < (count + LANES - 1) / LANES * LANES; x++) {
        unsigned total = 0, samples = 0;
        const int column = FFMIN(begin + x, width - 1);
#pragma GCC unroll 3
        for (int i = 0; i < WINDOWS; i++) {
            const window *own = &windows[i];
            total += own->sums[x + own->after - own->before] - own->sums[x];
            samples += (unsigned)(own->rows * (FFMIN(column + own->after, width) -
                                               FFMAX(column + own->before, 0)));
        }
        means[x] = whole_quotient(total + samples / 2, samples);
    }
}

INLINE void blur_plane(const plane_job *self, int size)
{
    place at = place_in(self->job->format, self->job->input);
    if (self->job->box)
        at.box = *(const covering_box *)self->job->box;
    const int r = radius_in_box(self->arguments[0], at);
    const extent reaches[WINDOWS] = {{r, r / 2}, {r / 2, r}, {3 * r / 4, 3 * r / 4}};
    const lf_rect area = self->area;
    window windows[WINDOWS];
    int means[CHUNK] = {0};
    for (int y = area.y; y < area.y + area.h; y++) {
        for (int done = 0; done < area.w; done += CHUNK) {
            const int count = FFMIN(area.w - done, CHUNK);
            for (int i = 0; i < WINDOWS; i++)
                prepare_window(&windows[i], self, reaches[i], area.x + done, count, y);
            fetch_ahead(self, area.x + done, count, y + (r >> self->shift_y) + AHEAD);
            average(means, windows, area.x + done, count, self->width);
            uint8_t *row = target_row(self, y);
            for (int x = 0; x < count; x++)
                set_sample(row, done + x, means[x], size);
        }
    }
}

DEFINE_OWN_LOOP(blur, blur_plane)
