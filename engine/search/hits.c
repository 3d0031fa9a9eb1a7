#include "search/hits.h"

static bool precedes(const lf_peak *a, const lf_peak *b)
{
    if (a->score != b->score)
        return a->score > b->score;
    return a->y != b->y ? a->y < b->y : a->x < b->x;
}

static void sift_down(lf_peak *heap, int count, int parent)
{
    const lf_peak sinking = heap[parent];
    for (int child = 2 * parent + 1; child < count; parent = child, child = 2 * child + 1) {
        child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &sinking))
            break;
        heap[parent] = heap[child];
    }
    heap[parent] = sinking;
}

// The hits so far, filed in cells of the pattern's size, so that only nine cells can overlap a
// peak.
typedef struct {
    const lf_pattern *pattern;
    int columns;
    int *last_in_cell, *previous; // chains of indices into `hits`, plus one
    lf_peak *hits;
    int count;
} grid;

static int cell_of(const grid *self, const lf_peak *peak)
{
    return (peak->y / self->pattern->height + 1) * self->columns + peak->x / self->pattern->width +
           1;
}

static bool overlaps_hit(const grid *self, const lf_peak *peak)
{
    const int width = self->pattern->width, height = self->pattern->height;
    const int centre = cell_of(self, peak);
    for (int near = 0; near < 9; near++) {
        const int cell = centre + (near / 3 - 1) * self->columns + near % 3 - 1;
        for (int link = self->last_in_cell[cell]; link; link = self->previous[link - 1]) {
            const lf_peak *hit = &self->hits[link - 1];
            if (lf_rect_overlaps((lf_rect){hit->x, hit->y, width, height},
                                 (lf_rect){peak->x, peak->y, width, height}))
                return true;
        }
    }
    return false;
}

static void add_hit(grid *self, lf_peak peak)
{
    int *last = &self->last_in_cell[cell_of(self, &peak)];
    self->previous[self->count] = *last;
    self->hits[self->count++] = peak;
    *last = self->count;
}

bool lf_select_hits(lf_peaks *peaks, const lf_pattern *pattern, int max_hits, lf_error *error)
{
    return lf_select_hits_within(peaks, pattern,
                                 &(lf_hit_limit){.count = max_hits, .most = max_hits}, error);
}

bool lf_select_hits_within(lf_peaks *peaks, const lf_pattern *pattern, const lf_hit_limit *limit,
                           lf_error *error)
{
    if (peaks->count <= 1)
        return true;
    lf_peak *heap = peaks->items;
    int right = 0, bottom = 0;
    for (int i = 0; i < peaks->count; i++) {
        right = FFMAX(right, heap[i].x);
        bottom = FFMAX(bottom, heap[i].y);
    }
    const size_t most = (size_t)FFMIN(limit->most, peaks->count);
    grid taken = {.pattern = pattern, .columns = right / pattern->width + 3};
    const int cells = taken.columns * (bottom / pattern->height + 3);
    taken.last_in_cell = lf_alloc((size_t)cells, sizeof(int), error);
    taken.previous = lf_alloc(most, sizeof(int), error);
    taken.hits = lf_alloc(most, sizeof(lf_peak), error);
    const bool ok = taken.last_in_cell && taken.previous && taken.hits;
    if (ok) {
        // A heap, because a low limit gives far more peaks than will ever be looked at.
        for (int i = peaks->count / 2 - 1; i >= 0; i--)
            sift_down(heap, peaks->count, i);
        for (int left = peaks->count;
             left > 0 && lf_hit_limit_takes(limit, taken.count, heap[0].score);) {
            if (!overlaps_hit(&taken, &heap[0]))
                add_hit(&taken, heap[0]);
            heap[0] = heap[--left];
            sift_down(heap, left, 0);
        }
        memcpy(peaks->items, taken.hits, (size_t)taken.count * sizeof(lf_peak));
        peaks->count = taken.count;
    }
    free(taken.last_in_cell);
    free(taken.previous);
    free(taken.hits);
    return ok;
}
