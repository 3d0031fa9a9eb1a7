#include "search/nms.h"

struct lf_nms_entry {
    lf_nms_box box;
    int rank;
};

bool lf_nms_init(lf_nms *nms, lf_nms_rule rule, lf_size extent, int capacity, lf_error *error)
{
    *nms = (lf_nms){rule, .entries = lf_alloc_unset((size_t)capacity, sizeof *nms->entries, error)};
    return nms->entries && lf_rect_index_init(&nms->index, extent, capacity, error);
}

void lf_nms_free(lf_nms *nms)
{
    lf_rect_index_free(&nms->index);
    free(nms->entries);
}

static bool is_same_instance(const lf_nms_rule *rule, lf_nms_box a, lf_nms_box b)
{
    lf_overlap overlap = lf_rect_overlap(a.bounds, b.bounds);
    if (overlap.shared > 0 && (a.corners || b.corners))
        overlap = lf_quad_overlap(a.corners ? *a.corners : lf_quad_of_rect(a.bounds),
                                  b.corners ? *b.corners : lf_quad_of_rect(b.bounds));
    return lf_iou_exceeds(overlap, rule->max_iou) ||
           (rule->suppresses_nested &&
            4 * overlap.shared > 3 * fmin(overlap.first, overlap.second));
}

const lf_nms_box *lf_nms_suppressor(const lf_nms *nms, lf_nms_box box, int rank)
{
    int better = 0;
    for (lf_nearby near = lf_rect_index_near(&nms->index, box.bounds);
         rank > 0 && lf_nearby_next(&near);) {
        const struct lf_nms_entry *other = &nms->entries[near.number];
        if (other->rank < rank && is_same_instance(&nms->rule, other->box, box) &&
            ++better > nms->rule.runners_up)
            return &other->box;
    }
    return NULL;
}

void lf_nms_add(lf_nms *nms, lf_nms_box box, int rank)
{
    lf_rect_index_add(&nms->index, nms->count, box.bounds);
    nms->entries[nms->count++] = (struct lf_nms_entry){box, rank};
}

bool lf_nms_keep(lf_nms *nms, lf_nms_box box)
{
    if (lf_nms_suppressor(nms, box, nms->count))
        return false;
    lf_nms_add(nms, box, nms->count);
    return true;
}

// Peaks of one score, side by side. Blank parts of a screen have millions of peaks, but few runs.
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

static void keep_from_run(lf_nms *nms, run from, lf_size size, const lf_hit_limit *limit,
                          lf_peaks *kept)
{
    const int end = from.x + from.length;
    lf_nms_box box = {.bounds = {from.x, from.y, size.width, size.height}};
    while (box.bounds.x < end && lf_hit_limit_takes(limit, kept->count, from.score)) {
        const lf_nms_box *better = lf_nms_suppressor(nms, box, kept->count);
        if (!better) {
            lf_nms_add(nms, box, kept->count);
            kept->items[kept->count++] = (lf_peak){box.bounds.x++, from.y, from.score};
        }
        // Overlap is symmetric, so all columns up to this one's mirror image are suppressed too.
        while (better && box.bounds.x < end && is_same_instance(&nms->rule, *better, box))
            box.bounds.x = FFMAX(box.bounds.x, 2 * better->bounds.x - box.bounds.x) + 1;
    }
}

bool lf_nms_peaks(lf_peaks *peaks, lf_size size, const lf_hit_limit *limit, lf_error *error)
{
    if (peaks->count <= 1)
        return true;
    runs heap = {0};
    lf_size extent = {0};
    lf_nms nms = {0};
    const bool ok = list_runs(&heap, peaks, &extent, error) &&
                    lf_nms_init(&nms, (lf_nms_rule){.max_iou = LF_INSTANCE_IOU}, extent,
                                FFMIN(limit->most, peaks->count), error);
    // A heap spares a full sort: a low score limit gives far more peaks than are ever taken.
    for (int i = heap.count / 2 - 1; i >= 0; i--)
        sift_down(heap.items, heap.count, i);
    peaks->count = 0;
    while (ok && heap.count > 0 && lf_hit_limit_takes(limit, peaks->count, heap.items[0].score)) {
        keep_from_run(&nms, heap.items[0], size, limit, peaks);
        heap.items[0] = heap.items[--heap.count];
        sift_down(heap.items, heap.count, 0);
    }
    lf_nms_free(&nms);
    free(heap.items);
    return ok;
}
