#include "detect/tracker.h"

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

// Between the centres. Infinite if the two cannot be one instance; a hit may have jumped further
// than a weaker match is trusted to.
static double distance_between(const lf_region *old, const lf_region *hit)
{
    const lf_rect a = old->bounds, b = hit->bounds;
    const double distance = hypot(a.x - b.x + (a.w - b.w) / 2.0, a.y - b.y + (a.h - b.h) / 2.0);
    const bool alike = old->label == hit->label &&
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
static bool pair_up(lf_tracker *self, lf_regions *hits, lf_error *error)
{
    LF_LIST(pairing) pairs = {0};
    bool ok = true;
    for (int track = 0; ok && track < self->tracks.count; track++) {
        for (int hit = 0; ok && hit < hits->count; hit++) {
            const pairing pair = {
                distance_between(&self->tracks.items[track].region, &hits->items[hit]), track, hit};
            ok = isinf(pair.distance) || lf_list_push(&pairs, pair, error);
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

static bool is_taken(const lf_regions *regions, const lf_region *region)
{
    for (int i = 0; i < regions->count; i++)
        if (regions->items[i].label == region->label && lf_region_is_seen(&regions->items[i]) &&
            lf_rect_overlaps(regions->items[i].bounds, region->bounds))
            return true;
    return false;
}

// Appends a kept or held region for each track without a hit, and leaves only the held tracks.
static bool continue_tracks(lf_tracker *self, const lf_track_request *now, lf_regions *regions,
                            lf_error *error)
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
        if (region->score >= needed && !is_taken(regions, region)) {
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
    bool ok = lf_list_append(regions, hits, error) && pair_up(tracker, regions, error) &&
              continue_tracks(tracker, now, regions, error);
    for (int i = 0; ok && i < regions->count; i++) {
        lf_region *region = &regions->items[i];
        if (!region->id) {
            region->id = ++tracker->last_id;
            ok = lf_list_push(&tracker->newcomers, *region, error);
        }
        if (ok && lf_region_is_seen(region) && !now->options->disabled)
            ok = lf_list_push(&tracker->tracks,
                              ((lf_track){*region, now->frame.time + now->frame.duration}), error);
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
    if (!lf_detectors_relocate(earlier->detectors, earlier->frame.pixels, &moved, needed, error))
        return false;
    for (int i = 0; i < leads->count; i++) {
        if (moved.items[i].score >= needed && !is_taken(regions, &moved.items[i]))
            leads->items[i] = moved.items[i];
        leads->items[i].state = LF_LEAD;
        regions->items[regions->count++] = leads->items[i];
    }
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
