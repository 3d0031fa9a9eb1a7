#include "detect/tracker.h"

#include "search/rect_index.h"

static const double time_tolerance = 1e-6;

typedef struct {
    double distance;
    int track, hit;
} pairing;

// A region with corners is expected to move on as it did. Others stay where they are.
static lf_region moved_on(const lf_track *track, double time)
{
    lf_region region = track->region;
    const double seconds = time - track->time;
    if (region.has_corners)
        lf_region_set_corners(
            &region, lf_quad_shift(region.corners, (lf_point){track->velocity.x * seconds,
                                                              track->velocity.y * seconds}));
    return region;
}

// `before` may be null.
static lf_track track_of(const lf_region *region, const lf_timed_frame *frame,
                         const lf_track *before)
{
    lf_track track = {*region, .time = frame->time, .seen_until = lf_frame_end(frame)};
    if (before && region->has_corners && before->region.has_corners && before->time != track.time) {
        const lf_point from = lf_quad_centre(&before->region.corners),
                       to = lf_quad_centre(&region->corners);
        const double seconds = track.time - before->time;
        track.velocity = (lf_point){(to.x - from.x) / seconds, (to.y - from.y) / seconds};
    }
    return track;
}

static bool is_in_picture(const lf_region *region, const AVFrame *pixels)
{
    return lf_rect_area(lf_rect_intersect(region->bounds,
                                          (lf_rect){0, 0, pixels->width, pixels->height})) > 0;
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

// One step from frame to frame.
typedef struct {
    const lf_track_request *now;
    lf_tracks old;
    lf_regions expected; // for each of those; without an id once a hit has taken it
    lf_regions *regions; // of the frame
    lf_rect_index seen;  // among those
    int *origins;        // for each of those, its old track plus one
} step;

static bool pair_within(step *self, int reach, lf_error *error)
{
    lf_region *hits = self->regions->items;
    LF_LIST(pairing) pairs = {0};
    bool ok = true;
    for (int track = 0; track < self->expected.count; track++) {
        const lf_region *old = &self->expected.items[track];
        const lf_rect around = lf_rect_grow(old->bounds, FFMIN(reach, longest_jump(old)));
        for (lf_nearby near = lf_rect_index_near(&self->seen, around);
             ok && old->id && lf_nearby_next(&near);) {
            const lf_region *hit = &hits[near.number];
            const pairing pair = {hit->id ? INFINITY : distance_between(old, hit), track,
                                  near.number};
            ok = pair.distance > reach || lf_list_push(&pairs, pair, error);
        }
    }
    if (pairs.count > 1)
        qsort(pairs.items, (size_t)pairs.count, sizeof *pairs.items, by_distance);
    for (int i = 0; i < pairs.count; i++) {
        const pairing pair = pairs.items[i];
        int64_t *old = &self->expected.items[pair.track].id, *new = &hits[pair.hit].id;
        if (*old && !*new) {
            FFSWAP(int64_t, *old, *new);
            self->origins[pair.hit] = pair.track + 1;
        }
    }
    free(pairs.items);
    return ok;
}

// Gives hits the ids of the nearest tracks. Most have hardly moved, and are out of the way before
// the far pairs are listed.
static bool pair_up(step *self, lf_error *error)
{
    return pair_within(self, 4, error) && pair_within(self, INT_MAX, error);
}

static bool is_taken(const lf_regions *regions, const lf_rect_index *seen, const lf_region *region)
{
    for (lf_nearby near = lf_rect_index_near(seen, region->bounds); lf_nearby_next(&near);) {
        const lf_region *other = &regions->items[near.number];
        if (other->label == region->label && lf_regions_overlap(other, region))
            return true;
    }
    return false;
}

// Appends a kept or held region for each track without a hit, and the held tracks to `held`.
static bool continue_tracks(step *self, lf_tracks *held, lf_error *error)
{
    const lf_track_request *now = self->now;
    lf_regions *regions = self->regions, moved = {0};
    bool ok = lf_list_reserve(&moved, self->old.count, error) &&
              lf_list_reserve(regions, self->old.count, error);
    for (int i = 0; ok && i < self->old.count; i++)
        if (self->expected.items[i].id)
            moved.items[moved.count++] = self->expected.items[i];
    ok = ok && lf_detectors_relocate(now->detectors, now->frame.pixels, &moved, now->search, error);
    for (int i = 0, next = 0; ok && next < moved.count; i++) {
        lf_region *expected = &self->expected.items[i];
        if (!expected->id)
            continue;
        lf_region *region = &moved.items[next++];
        region->state = LF_KEPT;
        expected->state = LF_HELD;
        if (region->score > -INFINITY && !is_taken(regions, &self->seen, region)) {
            lf_rect_index_add(&self->seen, regions->count, region->bounds);
            self->origins[regions->count] = i + 1;
            regions->items[regions->count++] = *region;
        } else if (now->frame.time <
                       self->old.items[i].seen_until + now->options->hold - time_tolerance &&
                   is_in_picture(expected, now->frame.pixels)) {
            regions->items[regions->count++] = *expected;
            ok = lf_list_push(held, self->old.items[i], error);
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
    step self = {now, tracker->tracks, .regions = regions,
                 .origins = lf_alloc((size_t)hits->count + (size_t)tracker->tracks.count,
                                     sizeof *self.origins, error)};
    tracker->tracks = (lf_tracks){0};
    bool ok = self.origins != NULL;
    for (int i = 0; ok && i < self.old.count; i++)
        ok = lf_list_push(&self.expected, moved_on(&self.old.items[i], now->frame.time), error);
    ok = ok && lf_list_append(regions, hits, error) &&
         index_seen(&self.seen, now, regions, self.old.count, error) && pair_up(&self, error) &&
         continue_tracks(&self, &tracker->tracks, error);
    for (int i = 0; ok && i < regions->count; i++) {
        lf_region *region = &regions->items[i];
        const bool is_new = !region->id;
        if (is_new)
            region->id = ++tracker->last_id;
        const lf_track track = track_of(
            region, &now->frame, self.origins[i] ? &self.old.items[self.origins[i] - 1] : NULL);
        ok = (!is_new || lf_list_push(&tracker->newcomers, track, error)) &&
             (!lf_region_is_seen(region) || now->options->disabled ||
              lf_list_push(&tracker->tracks, track, error));
    }
    lf_rect_index_free(&self.seen);
    free(self.old.items);
    free(self.expected.items);
    free(self.origins);
    return ok;
}

bool lf_tracker_lead(lf_tracker *tracker, const lf_track_request *earlier, lf_regions *regions,
                     lf_error *error)
{
    lf_tracks *leads = &tracker->newcomers;
    if (!lf_list_reserve(regions, leads->count, error))
        return false;
    if (leads->count == 0)
        return true;
    const lf_timed_frame *frame = &earlier->frame;
    lf_regions moved = {&regions->items[regions->count], leads->count, leads->count};
    for (int i = 0; i < leads->count; i++)
        moved.items[i] = moved_on(&leads->items[i], frame->time);
    lf_rect_index seen;
    if (!lf_detectors_relocate(earlier->detectors, frame->pixels, &moved, earlier->search, error) ||
        !index_seen(&seen, earlier, regions, 0, error))
        return false;
    for (int i = 0; i < leads->count; i++) {
        lf_track *lead = &leads->items[i];
        if (moved.items[i].score > -INFINITY && !is_taken(regions, &seen, &moved.items[i]))
            *lead = track_of(&moved.items[i], frame, lead);
        lead->region.state = LF_LEAD;
        const lf_region region = moved_on(lead, frame->time);
        if (is_in_picture(&region, frame->pixels))
            regions->items[regions->count++] = region;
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
