#include "detect/follower.h"

// Under this, boxes stick to bare walls.
static const double lowest_keep_score = 0.65;
static const double keep_margins[] = {[LF_NCC] = 0.15, [LF_SSD] = 0.015};
static const double time_tolerance = 1e-6;

typedef struct {
    double distance;
    int track, hit;
} pairing;

static double keep_score(const lf_follower *self, const lf_search_options *search)
{
    const double usual = fmax(search->min_score - keep_margins[search->method], lowest_keep_score);
    return fmin(self->options.keep_score > 0 ? self->options.keep_score : usual, search->min_score);
}

// Between the centres. Infinite if the two cannot be one instance; a hit may have jumped further
// than a weaker match is trusted to.
static double distance_between(const lf_box *old, const lf_box *hit)
{
    const lf_rect a = old->rect, b = hit->rect;
    const double distance = hypot(a.x - b.x + (a.w - b.w) / 2.0, a.y - b.y + (a.h - b.h) / 2.0);
    const bool alike = old->template_index == hit->template_index &&
                       fmax(old->scale, hit->scale) <= 1.5 * fmin(old->scale, hit->scale);
    return alike && distance <= 4 * lf_near_distance(a) ? distance : INFINITY;
}

static int by_distance(const void *first, const void *second)
{
    const pairing *a = first, *b = second;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    return a->hit != b->hit ? a->hit - b->hit : a->track - b->track;
}

// Gives hits the ids of the nearest tracks, which lose theirs.
static bool pair_up(lf_follower *self, lf_boxes *hits, lf_error *error)
{
    LF_LIST(pairing) pairs = {0};
    bool ok = true;
    for (int track = 0; ok && track < self->tracks.count; track++) {
        for (int hit = 0; ok && hit < hits->count; hit++) {
            const pairing pair = {
                distance_between(&self->tracks.items[track].box, &hits->items[hit]), track, hit};
            ok = isinf(pair.distance) || lf_list_push(&pairs, pair, error);
        }
    }
    if (pairs.count > 1)
        qsort(pairs.items, (size_t)pairs.count, sizeof *pairs.items, by_distance);
    for (int i = 0; i < pairs.count; i++) {
        int64_t *old = &self->tracks.items[pairs.items[i].track].box.id,
                *new = &hits->items[pairs.items[i].hit].id;
        if (*old && !*new)
            FFSWAP(int64_t, *old, *new);
    }
    free(pairs.items);
    return ok;
}

static bool is_taken(const lf_boxes *boxes, const lf_box *box)
{
    for (int i = 0; i < boxes->count; i++)
        if (boxes->items[i].template_index == box->template_index &&
            lf_box_is_seen(&boxes->items[i]) && lf_rect_overlaps(boxes->items[i].rect, box->rect))
            return true;
    return false;
}

// Appends a kept or held box for each track without a hit, and leaves only the held tracks.
static bool continue_tracks(lf_follower *self, const lf_follow_frame *now, lf_boxes *boxes,
                            lf_error *error)
{
    lf_track *tracks = self->tracks.items;
    const double needed = keep_score(self, now->search);
    lf_boxes pursued = {0};
    bool ok = lf_list_reserve(&pursued, self->tracks.count, error) &&
              lf_list_reserve(boxes, self->tracks.count, error);
    for (int i = 0; ok && i < self->tracks.count; i++) {
        if (tracks[i].box.id) {
            tracks[pursued.count] = tracks[i];
            pursued.items[pursued.count++] = tracks[i].box;
        }
    }
    ok = ok && lf_finder_pursue(now->finder, now->frame, &pursued, needed, error);
    self->tracks.count = 0;
    for (int i = 0; ok && i < pursued.count; i++) {
        lf_box *box = &pursued.items[i];
        box->state = LF_KEPT;
        tracks[i].box.state = LF_HELD;
        if (box->score >= needed && !is_taken(boxes, box)) {
            boxes->items[boxes->count++] = *box;
        } else if (now->time < tracks[i].seen_until + self->options.hold - time_tolerance) {
            boxes->items[boxes->count++] = tracks[i].box;
            tracks[self->tracks.count++] = tracks[i];
        }
    }
    free(pursued.items);
    return ok;
}

bool lf_follow(lf_follower *follower, const lf_follow_frame *now, const lf_boxes *found,
               lf_boxes *boxes, lf_error *error)
{
    boxes->count = follower->newcomers.count = 0;
    bool ok = true;
    for (int i = 0; ok && i < found->count; i++)
        ok = lf_list_push(boxes, found->items[i], error);
    ok = ok && pair_up(follower, boxes, error) && continue_tracks(follower, now, boxes, error);
    for (int i = 0; ok && i < boxes->count; i++) {
        lf_box *box = &boxes->items[i];
        if (!box->id) {
            box->id = ++follower->last_id;
            ok = lf_list_push(&follower->newcomers, *box, error);
        }
        if (ok && lf_box_is_seen(box) && !follower->options.disabled)
            ok = lf_list_push(&follower->tracks, ((lf_track){*box, now->time + now->duration}),
                              error);
    }
    return ok;
}

bool lf_follow_back(lf_follower *follower, const lf_follow_frame *earlier, lf_boxes *boxes,
                    lf_error *error)
{
    lf_boxes *leads = &follower->newcomers;
    if (!lf_list_reserve(boxes, leads->count, error))
        return false;
    if (leads->count == 0)
        return true;
    const double needed = keep_score(follower, earlier->search);
    lf_boxes pursued = {
        memcpy(&boxes->items[boxes->count], leads->items, (size_t)leads->count * sizeof(lf_box)),
        leads->count, leads->count};
    if (!lf_finder_pursue(earlier->finder, earlier->frame, &pursued, needed, error))
        return false;
    for (int i = 0; i < leads->count; i++) {
        if (pursued.items[i].score >= needed && !is_taken(boxes, &pursued.items[i]))
            leads->items[i] = pursued.items[i];
        leads->items[i].state = LF_LEAD;
        boxes->items[boxes->count++] = leads->items[i];
    }
    return true;
}

void lf_follower_reset(lf_follower *follower)
{
    follower->tracks.count = 0;
}

void lf_follower_free(lf_follower *follower)
{
    free(follower->tracks.items);
    free(follower->newcomers.items);
}
