#include "search/hits.h"

#include "search/rect_index.h"

// Peaks of one score side by side. Blank parts of a screen have millions, in few runs.
typedef struct {
    double score;
    int x, y, length;
} run;

typedef LF_LIST(run) runs;

static bool list_runs(runs *list, const lf_peaks *peaks, lf_size *extent, lf_error *error)
{
    for (const lf_peak *peak = peaks->items, *end = peak + peaks->count; peak < end;) {
        run own = {peak->score, peak->x, peak->y, 0};
        for (; peak < end && peak->x == own.x + own.length && peak->y == own.y &&
               peak->score == own.score;
             peak++)
            own.length++;
        *extent = (lf_size){FFMAX(extent->width, own.x + own.length), FFMAX(extent->height, own.y)};
        if (!lf_list_push(list, own, error))
            return false;
    }
    return true;
}

static bool precedes(const run *a, const run *b)
{
    if (a->score != b->score)
        return a->score > b->score;
    return a->y != b->y ? a->y < b->y : a->x < b->x;
}

static void sift_down(run *heap, int count, int parent)
{
    const run sinking = heap[parent];
    for (int child = 2 * parent + 1; child < count; parent = child, child = 2 * child + 1) {
        child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &sinking))
            break;
        heap[parent] = heap[child];
    }
    heap[parent] = sinking;
}

typedef struct {
    const lf_pattern *pattern;
    const lf_hit_limit *limit;
    lf_rect_index index;
    lf_peaks *hits;
} selection;

static lf_rect window_at(const selection *self, int x, int y)
{
    return (lf_rect){x, y, self->pattern->width, self->pattern->height};
}

// The first column from `x` on that is past a hit which overlaps it; `x` if none does.
static int pass_hit(const selection *self, int x, int y, int end)
{
    for (lf_nearby near = lf_rect_index_near(&self->index, window_at(self, x, y));
         lf_nearby_next(&near);) {
        const lf_peak *hit = &self->hits->items[near.number];
        int next = x;
        while (next < end &&
               lf_rect_overlaps(window_at(self, hit->x, hit->y), window_at(self, next, y)))
            next = FFMAX(next + 1, 2 * hit->x - next + 1);
        if (next > x)
            return next;
    }
    return x;
}

static void take_from(selection *self, run own)
{
    lf_peaks *hits = self->hits;
    const int end = own.x + own.length;
    for (int x = own.x; x < end && lf_hit_limit_takes(self->limit, hits->count, own.score);) {
        const int next = pass_hit(self, x, own.y, end);
        if (next == x) {
            lf_rect_index_add(&self->index, hits->count, window_at(self, x, own.y));
            hits->items[hits->count++] = (lf_peak){x, own.y, own.score};
        }
        x = FFMAX(next, x + 1);
    }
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
    runs heap = {0};
    lf_size extent = {0};
    selection taken = {pattern, limit, .hits = peaks};
    const bool ok =
        list_runs(&heap, peaks, &extent, error) &&
        lf_rect_index_init(&taken.index, extent, FFMIN(limit->most, peaks->count), error);
    // A heap, because a low limit gives far more peaks than will ever be looked at.
    for (int i = heap.count / 2 - 1; i >= 0; i--)
        sift_down(heap.items, heap.count, i);
    peaks->count = 0;
    while (ok && heap.count > 0 && lf_hit_limit_takes(limit, peaks->count, heap.items[0].score)) {
        take_from(&taken, heap.items[0]);
        heap.items[0] = heap.items[--heap.count];
        sift_down(heap.items, heap.count, 0);
    }
    lf_rect_index_free(&taken.index);
    free(heap.items);
    return ok;
}
