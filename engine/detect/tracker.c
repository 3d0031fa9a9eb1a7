#include "detect/tracker.h"

#include "search/rect_index.h"

// Under this, regions stick to bare walls.
static const double lowest_keep_score = 0.65;
static const double keep_margins[] = {[LF_NCC] = 0.15, [LF_SSD] = 0.015};
static const double time_tolerance = 1e-6;

typedef struct {
    double distance;
    int track, hit;
} pairing;

static double keep_score(const lf_track_request *request)
{
    const lf_search_options *search = request->search;
    const double given = request->options->keep_score;
    const double usual = fmax(search->min_score - keep_margins[search->method], lowest_keep_score);
    return fmin(given > 0 ? given : usual, search->min_score);
}

// A hit may have jumped further than a weaker match is trusted to.
static int longest_jump(const lf_region *old)
{
    return 4 * lf_near_distance(old->bounds);
}

// Between the centres. Infinite if the two cannot be one instance.
static double distance_between(const lf_region *old, const lf_region *hit)
{
    const lf_rect a = old->bounds, b = hit->bounds;
    const double distance = hypot(a.x - b.x + (a.w - b.w) / 2.0, a.y - b.y + (a.h - b.h) / 2.0);
    const bool alike = old->label == hit->label &&
                       fmax(old->scale, hit->scale) <= 1.5 * fmin(old->scale, hit->scale);
    return alike && distance <= longest_jump(old) ? distance : INFINITY;
}

static int by_distance(const void *first, const void *second)
{
    const pairing *a = first, *b = second;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    return a->hit != b->hit ? a->hit - b->hit : a->track - b->track;
}

// The regions of one frame that are found or kept, by their place. It has room for `extra` more.
static bool index_seen(lf_rect_index *index, const lf_track_request *frame,
                       const lf_regions *regions, int extra, lf_error *error)
{
    const AVFrame *pixels = frame->frame.pixels;
    if (!lf_rect_index_init(index, (lf_size){pixels->width, pixels->height}, regions->count + extra,
                            error))
        return false;
    for (int i = 0; i < regions->count; i++)
        if (lf_region_is_seen(&regions->items[i]))
            lf_rect_index_add(index, i, regions->items[i].bounds);
    return true;
}

static bool pair_within(lf_tracker *self, lf_regions *hits, const lf_rect_index *index, int reach,
                        lf_error *error)
{
    LF_LIST(pairing) pairs = {0};
    bool ok = true;
    for (int track = 0; track < self->tracks.count; track++) {
        const lf_region *old = &self->tracks.items[track].region;
        const lf_rect around = lf_rect_grow(old->bounds, FFMIN(reach, longest_jump(old)));
        for (lf_nearby near = lf_rect_index_near(index, around);
             ok && old->id && lf_nearby_next(&near);) {
            const lf_region *hit = &hits->items[near.number];
            const pairing pair = {hit->id ? INFINITY : distance_between(old, hit), track,
                                  near.number};
            ok = pair.distance > reach || lf_list_push(&pairs, pair, error);
        }
    }
    if (pairs.count > 1)
        qsort(pairs.items, (size_t)pairs.count, sizeof *pairs.items, by_distance);
    for (int i = 0; i < pairs.count; i++) {
        int64_t *old = &self->tracks.items[pairs.items[i].track].region.id,
                *new = &hits->items[pairs.items[i].hit].id;
        if (*old && !*new)
            FFSWAP(int64_t, *old, *new);
    }
    free(pairs.items);
    return ok;
}

// Gives hits the ids of the nearest tracks, which lose theirs. Most have hardly moved, and are out
// of the way before the far pairs are listed.
static bool pair_up(lf_tracker *self, lf_regions *hits, const lf_rect_index *index, lf_error *error)
{
    return pair_within(self, hits, index, 4, error) &&
           pair_within(self, hits, index, INT_MAX, error);
}

static bool is_taken(const lf_regions *regions, const lf_rect_index *seen, const lf_region *region)
{
    for (lf_nearby near = lf_rect_index_near(seen, region->bounds); lf_nearby_next(&near);) {
        const lf_region *other = &regions->items[near.number];
        if (other->label == region->label && lf_rect_overlaps(other->bounds, region->bounds))
            return true;
    }
    return false;
}

// Appends a kept or held region for each track without a hit, and leaves only the held tracks.
static bool continue_tracks(lf_tracker *self, const lf_track_request *now, lf_regions *regions,
                            lf_rect_index *seen, lf_error *error)
{
    lf_track *tracks = self->tracks.items;
    const double needed = keep_score(now);
    lf_regions moved = {0};
    bool ok = lf_list_reserve(&moved, self->tracks.count, error) &&
              lf_list_reserve(regions, self->tracks.count, error);
    for (int i = 0; ok && i < self->tracks.count; i++) {
        if (tracks[i].region.id) {
            tracks[moved.count] = tracks[i];
            moved.items[moved.count++] = tracks[i].region;
        }
    }
    ok = ok && lf_detectors_relocate(now->detectors, now->frame.pixels, &moved, needed, error);
    self->tracks.count = 0;
    for (int i = 0; ok && i < moved.count; i++) {
        lf_region *region = &moved.items[i];
        region->state = LF_KEPT;
        tracks[i].region.state = LF_HELD;
        if (region->score >= needed && !is_taken(regions, seen, region)) {
            lf_rect_index_add(seen, regions->count, region->bounds);
            regions->items[regions->count++] = *region;
        } else if (now->frame.time < tracks[i].seen_until + now->options->hold - time_tolerance) {
            regions->items[regions->count++] = tracks[i].region;
            tracks[self->tracks.count++] = tracks[i];
        }
    }
    free(moved.items);
    return ok;
}

bool lf_tracker_advance(lf_tracker *tracker, const lf_track_request *now, const lf_regions *hits,
                        lf_regions *regions, lf_error *error)
{
    regions->count = tracker->newcomers.count = 0;
    tracker->last_id = FFMAX(tracker->last_id, lf_detectors_last_id(now->detectors));
    lf_rect_index seen = {0};
    bool ok = lf_list_append(regions, hits, error) &&
              index_seen(&seen, now, regions, tracker->tracks.count, error) &&
              pair_up(tracker, regions, &seen, error) &&
              continue_tracks(tracker, now, regions, &seen, error);
    lf_rect_index_free(&seen);
    for (int i = 0; ok && i < regions->count; i++) {
        lf_region *region = &regions->items[i];
        if (!region->id) {
            region->id = ++tracker->last_id;
            ok = lf_list_push(&tracker->newcomers, *region, error);
        }
        if (ok && lf_region_is_seen(region) && !now->options->disabled)
            ok = lf_list_push(&tracker->tracks, ((lf_track){*region, lf_frame_end(&now->frame)}),
                              error);
    }
    return ok;
}

bool lf_tracker_lead(lf_tracker *tracker, const lf_track_request *earlier, lf_regions *regions,
                     lf_error *error)
{
    lf_regions *leads = &tracker->newcomers;
    if (!lf_list_reserve(regions, leads->count, error))
        return false;
    if (leads->count == 0)
        return true;
    const double needed = keep_score(earlier);
    lf_regions moved = {memcpy(&regions->items[regions->count], leads->items,
                               (size_t)leads->count * sizeof(lf_region)),
                        leads->count, leads->count};
    lf_rect_index seen;
    if (!lf_detectors_relocate(earlier->detectors, earlier->frame.pixels, &moved, needed, error) ||
        !index_seen(&seen, earlier, regions, 0, error))
        return false;
    for (int i = 0; i < leads->count; i++) {
        if (moved.items[i].score >= needed && !is_taken(regions, &seen, &moved.items[i]))
            leads->items[i] = moved.items[i];
        leads->items[i].state = LF_LEAD;
        regions->items[regions->count++] = leads->items[i];
    }
    lf_rect_index_free(&seen);
    return true;
}

void lf_tracker_forget(lf_tracker *tracker, int first_label)
{
    int kept = 0;
    for (int i = 0; i < tracker->tracks.count; i++)
        if (tracker->tracks.items[i].region.label < first_label)
            tracker->tracks.items[kept++] = tracker->tracks.items[i];
    tracker->tracks.count = kept;
}

bool lf_tracker_copy(lf_tracker *copy, const lf_tracker *tracker, lf_error *error)
{
    copy->last_id = tracker->last_id;
    copy->tracks.count = 0;
    return lf_list_append(&copy->tracks, &tracker->tracks, error);
}

void lf_tracker_free(lf_tracker *tracker)
{
    free(tracker->tracks.items);
    free(tracker->newcomers.items);
}
