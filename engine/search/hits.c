#include "search/hits.h"

#include "search/rect_index.h"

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

static lf_rect window_of(const lf_peak *peak, const lf_pattern *pattern)
{
    return (lf_rect){peak->x, peak->y, pattern->width, pattern->height};
}

static bool overlaps_hit(const lf_rect_index *index, const lf_peak *hits, const lf_peak *peak,
                         const lf_pattern *pattern)
{
    const lf_rect window = window_of(peak, pattern);
    for (lf_nearby near = lf_rect_index_near(index, window); lf_nearby_next(&near);)
        if (lf_rect_overlaps(window_of(&hits[near.number], pattern), window))
            return true;
    return false;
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
    lf_size extent = {0};
    for (int i = 0; i < peaks->count; i++)
        extent = (lf_size){FFMAX(extent.width, heap[i].x), FFMAX(extent.height, heap[i].y)};
    const int most = FFMIN(limit->most, peaks->count);
    lf_peak *hits = lf_alloc((size_t)most, sizeof *hits, error);
    lf_rect_index index;
    if (!hits || !lf_rect_index_init(&index, extent, most, error)) {
        free(hits);
        return false;
    }
    // A heap, because a low limit gives far more peaks than will ever be looked at.
    for (int i = peaks->count / 2 - 1; i >= 0; i--)
        sift_down(heap, peaks->count, i);
    int count = 0;
    for (int left = peaks->count; left > 0 && lf_hit_limit_takes(limit, count, heap[0].score);) {
        if (!overlaps_hit(&index, hits, &heap[0], pattern)) {
            lf_rect_index_add(&index, count, window_of(&heap[0], pattern));
            hits[count++] = heap[0];
        }
        heap[0] = heap[--left];
        sift_down(heap, left, 0);
    }
    memcpy(peaks->items, hits, (size_t)count * sizeof *hits);
    peaks->count = count;
    lf_rect_index_free(&index);
    free(hits);
    return true;
}
