#include "detect/key_frames.h"

static double position_of(const lf_box *key, bool by_frame)
{
    return by_frame ? (double)key->frame : key->time;
}

static int by_id(const void *first, const void *second)
{
    const lf_key_pair *a = first, *b = second;
    return FFDIFFSIGN(a->from->region.id, b->from->region.id);
}

static int by_position(const void *first, const void *second)
{
    const lf_key_pair *a = first, *b = second;
    const int order =
        FFDIFFSIGN(position_of(a->from, a->by_frame), position_of(b->from, b->by_frame));
    return order ? order : a->from->line - b->from->line;
}

// `keys` all have the same id, and no `to` yet.
static bool pair_instance(const lf_boxes *boxes, lf_key_pair *keys, int count, lf_key_pairs *pairs,
                          lf_error *error)
{
    const lf_box *unnumbered = NULL, *untimed = NULL;
    for (int i = 0; i < count; i++) {
        unnumbered = keys[i].from->frame < 0 ? keys[i].from : unnumbered;
        untimed = isnan(keys[i].from->time) ? keys[i].from : untimed;
    }
    if (unnumbered && untimed)
        return lf_fail(error,
                       "%s: this key frame has only a time, and that on line %d only a frame; give "
                       "the keys of one id the same",
                       lf_box_origin_of(boxes, unnumbered).text, untimed->line);
    for (int i = 0; i < count; i++)
        keys[i].by_frame = !unnumbered;
    qsort(keys, (size_t)count, sizeof *keys, by_position);
    for (int i = 1; i < count; i++) {
        const lf_key_pair pair = {keys[i - 1].from, keys[i].from, !unnumbered};
        if (position_of(pair.from, pair.by_frame) == position_of(pair.to, pair.by_frame))
            return lf_fail(error, "%s: line %d is a key frame of the same id at the same %s",
                           lf_box_origin_of(boxes, pair.to).text, pair.from->line,
                           pair.by_frame ? "frame" : "time");
        if (!lf_list_push(pairs, pair, error))
            return false;
    }
    return true;
}

bool lf_pair_keys(const lf_boxes *boxes, lf_key_pairs *pairs, lf_notifier notifier, lf_error *error)
{
    lf_key_pairs keys = {0};
    bool ok = true;
    for (int i = 0; ok && i < boxes->items.count; i++)
        ok = !boxes->items.items[i].is_key ||
             lf_list_push(&keys, (lf_key_pair){.from = &boxes->items.items[i]}, error);
    if (keys.count > 1)
        qsort(keys.items, (size_t)keys.count, sizeof *keys.items, by_id);
    for (int first = 0, end = 0; ok && first < keys.count; first = end) {
        while (end < keys.count && by_id(&keys.items[first], &keys.items[end]) == 0)
            end++;
        if (end - first == 1)
            lf_warn(notifier, "%s is the only key frame of its id, so it covers one frame",
                    lf_box_origin_of(boxes, keys.items[first].from).text);
        ok = pair_instance(boxes, &keys.items[first], end - first, pairs, error);
    }
    free(keys.items);
    return ok;
}

// `outwards` is -1 for a left or top edge, and 1 for the others.
static int edge_between(int from, int to, double share, int outwards)
{
    return outwards * (int)ceil(outwards * (from + (to - from) * share) - 1e-6);
}

lf_region lf_interpolate_keys(const lf_key_pair *pair, double position)
{
    const double start = position_of(pair->from, pair->by_frame),
                 share = (position - start) / (position_of(pair->to, pair->by_frame) - start);
    const lf_rect a = pair->from->region.bounds, b = pair->to->region.bounds;
    const int left = edge_between(a.x, b.x, share, -1), top = edge_between(a.y, b.y, share, -1);
    lf_region region = pair->from->region;
    region.bounds = (lf_rect){left, top, edge_between(a.x + a.w, b.x + b.w, share, 1) - left,
                              edge_between(a.y + a.h, b.y + b.h, share, 1) - top};
    region.has_corners = false;
    region.is_ellipse &= pair->to->region.is_ellipse;
    region.is_spared &= pair->to->region.is_spared;
    if (!pair->from->region.has_corners || !pair->to->region.has_corners)
        return region;
    lf_quad corners;
    for (int i = 0; i < 4; i++)
        corners.corners[i] = lf_between(pair->from->region.corners.corners[i],
                                        pair->to->region.corners.corners[i], share);
    // Halfway through a half turn, nothing would be left.
    if (lf_quad_is_convex(&corners) &&
        2 * lf_quad_area(&corners) >= fmin(lf_quad_area(&pair->from->region.corners),
                                           lf_quad_area(&pair->to->region.corners)))
        lf_region_set_corners(&region, corners);
    return region;
}
