#include "track/tracker.h"

// One face correlates by more than this from frame to frame, even when a hand comes before it.
static const double same_look = 0.75;
enum { LOOK_SHIFT = 2 };

// A match that grows by more characters may have stood there whole, and been misread.
enum { MOST_TYPED_AT_ONCE = 2 };

// In sizes of a box: how near two instances can be confused, and how far a face can move at once.
static const double confusable_offset = 0.7, longest_face_step = 0.5;

// A plate whose width changes by more than this factor may be partly hidden.
static const double plate_width_change = 1.08;

typedef struct {
    double distance;
    int track, hit;
} pairing;

// From where the track was or from where it was going, whichever is nearer.
static double distance_from(const lf_track *track, const lf_region *expected, const lf_region *hit)
{
    return fmin(lf_distance_between(&track->region, hit), lf_distance_between(expected, hit));
}

// Whether they could be one instance.
static bool are_alike(const lf_region *a, const lf_region *b)
{
    return a->label == b->label &&
           fmax(a->scale, b->scale) <= LF_MOST_GROWTH * fmin(a->scale, b->scale);
}

// A hit may have jumped further than a weaker match is trusted to.
static int longest_jump(const lf_region *old)
{
    return 4 * lf_near_distance(old->bounds);
}

static int by_distance(const void *first, const void *second)
{
    const pairing *a = first, *b = second;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    return a->hit != b->hit ? a->hit - b->hit : a->track - b->track;
}

// One step from frame to frame.
typedef struct {
    lf_tracker *tracker;
    const lf_tracking *tracking;
    lf_timeline_entry *entry;
    lf_lazy_frame pixels;
    lf_tracks old;
    lf_regions expected; // for each of those; without an id once a region goes on with it
    lf_regions *regions; // of the frame
    lf_rect_index seen;  // among those
    int *origins;        // for each of those, its old track plus one
} step;

static const lf_label *label_of(const step *self, const lf_region *region)
{
    return lf_label_of(self->tracking->timeline, region);
}

static void link_to(step *self, int region, int track)
{
    self->regions->items[region].id = self->expected.items[track].id;
    self->expected.items[track].id = 0;
    self->origins[region] = track + 1;
}

static bool pair_within(step *self, int reach, lf_error *error)
{
    const lf_region *hits = self->regions->items;
    LF_LIST(pairing) pairs = {0};
    bool ok = true;
    for (int i = 0; i < self->old.count; i++) {
        const lf_track *track = &self->old.items[i];
        const lf_region *expected = &self->expected.items[i];
        const lf_label *label = label_of(self, expected);
        if (lf_label_is_read(label) || label->is_pointed_at)
            continue;
        const int radius = FFMIN(reach, longest_jump(expected));
        const lf_rect around =
            lf_rect_grow(lf_rect_union(track->region.bounds, expected->bounds), radius);
        for (lf_nearby near = lf_rect_index_near(&self->seen, around);
             ok && expected->id && lf_nearby_next(&near);) {
            const lf_region *hit = &hits[near.number];
            const pairing pair = {distance_from(track, expected, hit), i, near.number};
            ok = hit->id || !are_alike(expected, hit) || pair.distance > radius ||
                 lf_list_push(&pairs, pair, error);
        }
    }
    if (pairs.count > 1)
        qsort(pairs.items, (size_t)pairs.count, sizeof *pairs.items, by_distance);
    for (const pairing *pair = pairs.items; pair && pair < pairs.items + pairs.count; pair++)
        if (self->expected.items[pair->track].id && !hits[pair->hit].id)
            link_to(self, pair->hit, pair->track);
    free(pairs.items);
    return ok;
}

// A text goes on as the hit that says all that it said, or more as it is typed, in the place to
// which its trail leads.
static void pair_text(step *self, int index)
{
    const lf_track *track = &self->old.items[index];
    lf_region place = track->region;
    if (!lf_label_is_read(label_of(self, &place)))
        return;
    (void)lf_trail_find(&track->trail, self->entry->page, self->entry->frame.time, false, &place);
    for (lf_nearby near = lf_rect_index_near(&self->seen, place.bounds); lf_nearby_next(&near);) {
        const lf_region *hit = &self->regions->items[near.number];
        const lf_overlap overlap = lf_rect_overlap(place.bounds, hit->bounds);
        if (!hit->id && hit->label == place.label && 2 * overlap.shared > overlap.first &&
            lf_trail_surplus(&track->trail, self->entry->page, hit) >= 0) {
            link_to(self, near.number, index);
            return;
        }
    }
}

// Gives hits the ids of the nearest tracks. Most have hardly moved, and are out of the way before
// the far pairs are listed.
static bool pair_up(step *self, lf_error *error)
{
    for (int i = 0; i < self->old.count; i++)
        pair_text(self, i);
    return pair_within(self, 4, error) && pair_within(self, INT_MAX, error);
}

static bool is_within_hold(const step *self, double since)
{
    return self->entry->frame.time < since + self->tracking->options->hold - LF_TIME_TOLERANCE;
}

// The last of a head that leaves the picture is too little to be followed. It is held until its
// motion has taken it out.
static bool is_leaving(const step *self, const lf_track *track)
{
    const lf_timeline *timeline = self->tracking->timeline;
    const double time = self->entry->frame.time;
    return lf_has_looks(timeline, &track->region) && lf_track_has_patience(track, time) &&
           time < track->time + LF_LONGEST_ENTRANCE &&
           lf_is_on_edge(track->region.bounds, timeline->picture) &&
           lf_rect_area(
               lf_rect_intersect(lf_track_predict(track, time).bounds, timeline->picture)) > 0;
}

static bool is_still_held(const step *self, const lf_track *track)
{
    const lf_label *label = label_of(self, &track->region);
    return self->entry->transition != LF_CUT && !label->is_pointed_at &&
           (is_within_hold(self,
                           lf_label_is_read(label) ? track->recognised_until : track->seen_until) ||
            is_leaving(self, track));
}

// Appends a kept or a held region for each track without a hit, unless that ends.
static bool continue_tracks(step *self, lf_error *error)
{
    lf_regions *regions = self->regions, moved = {0};
    lf_tracks lost = {0};
    bool ok = lf_list_reserve(regions, self->old.count, error);
    for (int i = 0; ok && i < self->old.count; i++)
        ok = !self->expected.items[i].id || lf_list_push(&lost, self->old.items[i], error);
    ok = ok && (lost.count == 0 || lf_tracks_relocate(&lost, self->tracking, self->entry,
                                                      &self->pixels, &moved, error));
    for (int i = 0, next = 0; ok && next < moved.count; i++) {
        if (!self->expected.items[i].id)
            continue;
        const lf_track *track = &self->old.items[i];
        lf_region region = moved.items[next++];
        const lf_label *label = label_of(self, &region);
        const bool is_there = region.score > -INFINITY &&
                              !((region.is_unrecognised || label->is_pointed_at) &&
                                self->entry->transition == LF_CUT),
                   is_kept = is_there &&
                             !lf_is_taken(self->tracking->timeline, &self->seen, regions, &region);
        if (is_there && !is_kept && lf_label_is_read(label))
            continue;
        if (is_kept)
            lf_rect_index_add(&self->seen, regions->count, region.bounds);
        else if (!is_still_held(self, track) ||
                 !lf_track_cover(track, self->entry->frame.time, self->tracking->timeline->picture,
                                 &region))
            continue;
        region.state = is_kept ? LF_KEPT : LF_HELD;
        regions->items[regions->count] = region;
        link_to(self, regions->count++, i);
    }
    free(lost.items);
    free(moved.items);
    return ok;
}

// Between the centres, in the mean size of the two.
static double offset_between(const lf_region *first, const lf_region *second)
{
    const lf_rect a = first->bounds, b = second->bounds;
    const lf_point from = lf_rect_centre(a), to = lf_rect_centre(b);
    return 2 * hypot((to.x - from.x) / (a.w + b.w), (to.y - from.y) / (a.h + b.h));
}

// How far the track behind one region would have had to jump to become another region.
static double jump_to(const step *self, int from, int to)
{
    const int track = self->origins[from] - 1;
    return track < 0 ? INFINITY
                     : distance_from(&self->old.items[track], &self->expected.items[track],
                                     &self->regions->items[to]);
}

// Two that are near each other are told apart only while both are found, each clearly on its own
// way. Two that move fast can be confused from further off.
static bool could_swap(const step *self, int first, int second)
{
    const lf_region *a = &self->regions->items[first], *b = &self->regions->items[second];
    if (first == second || !self->origins[first] || !are_alike(a, b) ||
        lf_label_is_read(label_of(self, a)))
        return false;
    const double own = jump_to(self, first, first), crossed = jump_to(self, first, second);
    if (offset_between(a, b) < confusable_offset)
        return a->state != LF_FOUND || b->state != LF_FOUND || crossed <= 3 * own;
    return lf_region_is_seen(a) && crossed < 2 * own;
}

static void mark_confusable(step *self)
{
    lf_region *regions = self->regions->items;
    for (int i = 0; i < self->regions->count; i++) {
        regions[i].is_confusable = false;
        if (regions[i].state == LF_HELD)
            lf_rect_index_add(&self->seen, i, regions[i].bounds);
    }
    for (int i = 0; i < self->regions->count; i++) {
        const double jump = self->origins[i] ? jump_to(self, i, i) : 0;
        for (lf_nearby near =
                 lf_rect_index_near(&self->seen, lf_rect_grow(regions[i].bounds, (int)(3 * jump)));
             lf_nearby_next(&near);)
            if (could_swap(self, i, near.number))
                regions[i].is_confusable = regions[near.number].is_confusable = true;
    }
}

static bool looks_alike(const lf_thumbnail *a, const lf_thumbnail *b)
{
    bool alike = lf_thumbnail_correlation(a, b, 0, 0) >= same_look;
    for (int down = -LOOK_SHIFT; !alike && down <= LOOK_SHIFT; down++)
        for (int right = -LOOK_SHIFT; !alike && right <= LOOK_SHIFT; right++)
            alike = lf_thumbnail_correlation(a, b, right, down) >= same_look;
    return alike;
}

static int64_t new_id(step *self, int label)
{
    const int series = self->tracking->timeline->labels.items[label].id_series;
    return series * LF_IDS_IN_SERIES + ++self->tracker->counts[series];
}

static bool is_recognised(const lf_region *region)
{
    return lf_region_is_seen(region) && !region->is_unrecognised;
}

// Whether a head that is recognised may be another one than before. `track` is `old` after its
// move.
static bool has_changed(const step *self, int index, const lf_track *old, const lf_track *track)
{
    const lf_region *region = &self->regions->items[index];
    return lf_has_looks(self->tracking->timeline, region) && is_recognised(region) &&
           (old->is_doubted || jump_to(self, index, index) > longest_face_step * region->bounds.w ||
            !looks_alike(&old->look, &track->look));
}

// Whether the frames before this one may lack a box for it. One that was followed by its pattern
// may have strayed.
static bool arrives(const step *self, int index, const lf_track *old)
{
    const lf_region *region = &self->regions->items[index];
    if (old && region->state == LF_FOUND && lf_label_is_read(label_of(self, region)) &&
        lf_trail_surplus(&old->trail, self->entry->page, region) > MOST_TYPED_AT_ONCE)
        return true;
    return !old || (old->unseen_frames > 0 && lf_region_is_seen(region)) ||
           (old->region.is_unrecognised && is_recognised(region) &&
            jump_to(self, index, index) > lf_near_distance(region->bounds));
}

// Where something stands before a plate, only the part on one side of it may be recognised. Returns
// whether it is clearly wider than of late, and so may have been hidden like that until now.
static bool measure_width(const step *self, lf_track *track)
{
    const lf_label *label = label_of(self, &track->region);
    const int width = track->region.bounds.w, before = track->widest;
    if (!label->has_text || !label->has_looks ||
        (width < before && is_within_hold(self, track->widest_time)))
        return false;
    track->widest = width;
    track->widest_time = self->entry->frame.time;
    return before > 0 && width > plate_width_change * before;
}

// What it has lost may lie beyond either end.
static bool hold_width(step *self, const lf_track *track, lf_error *error)
{
    lf_region held = track->region;
    const int lost = track->widest - held.bounds.w;
    if (track->unseen_frames > 0 || track->widest <= plate_width_change * held.bounds.w)
        return true;
    held.bounds.x -= lost;
    held.bounds.w += 2 * lost;
    held.state = LF_HELD;
    held.is_extrapolated = true;
    return lf_list_push(self->regions, held, error);
}

// Gives the region its final id, and the tracker its track.
static bool finish_track(step *self, int index, lf_error *error)
{
    lf_tracker *tracker = self->tracker;
    const lf_timed_frame *frame = &self->entry->frame;
    lf_region *region = &self->regions->items[index];
    const lf_track *old = self->origins[index] ? &self->old.items[self->origins[index] - 1] : NULL;
    lf_track track = old && (self->entry->transition != LF_CUT || old->trail.count > 0)
                         ? *old
                         : (lf_track){*region, .time = frame->time, .hit_scale = region->scale,
                                      .arrival = -INFINITY};
    const bool has_looks = lf_has_looks(self->tracking->timeline, region);
    track.unseen_frames++;
    if (lf_region_is_seen(region) &&
        !lf_track_move(&track, region, frame, has_looks ? &self->pixels : NULL, error))
        return false;
    if (lf_region_is_seen(region) && lf_label_is_read(label_of(self, region)))
        lf_track_read(&track, self->entry);
    const bool has_widened = lf_region_is_seen(region) && measure_width(self, &track),
               is_cut = self->entry->transition != LF_SAME_SCENE,
               crosses = old && region->is_confusable && !old->region.is_confusable;
    if (!old || is_cut || crosses || has_changed(self, index, old, &track))
        region->id = new_id(self, region->label);
    track.is_doubted =
        has_looks && !is_recognised(region) && !is_within_hold(self, track.recognised_until);
    region->is_confusable |= track.is_doubted || region->is_doubted;
    track.first_id = track.first_id ? track.first_id : region->id;
    track.region.id = region->id;
    track.region.is_confusable = region->is_confusable;
    if (!lf_list_push(&tracker->tracks, track, error))
        return false;
    track.arrival = frame->time;
    track.gap_start = !old || track.trail.count > 0 || has_widened ? -INFINITY
                      : is_recognised(region)                      ? old->recognised_until
                                                                   : old->seen_until;
    track.reached = frame->index;
    if ((has_widened || arrives(self, index, old)) &&
        !lf_list_push(&tracker->arrivals, track, error))
        return false;
    if (!old)
        return true;
    if (region->state == LF_KEPT && region->is_unrecognised)
        (void)lf_track_cover(&track, frame->time, self->tracking->timeline->picture, region);
    const lf_break ended = {region->label, old->region.id, region->id,
                            is_cut    ? LF_AT_CUT
                            : crosses ? LF_AT_CROSSING
                                      : LF_AT_CHANGE};
    return ended.id == ended.successor || lf_list_push(&self->entry->breaks, ended, error);
}

static bool follow(step *self, lf_error *error)
{
    bool ok = true;
    for (int i = 0; ok && i < self->old.count; i++)
        ok = lf_list_push(&self->expected,
                          lf_track_predict(&self->old.items[i], self->entry->frame.time), error);
    ok = ok &&
         lf_index_seen(&self->seen, self->tracking->timeline->picture, self->regions,
                       self->old.count, error) &&
         pair_up(self, error) && continue_tracks(self, error);
    if (ok)
        mark_confusable(self);
    for (int i = 0; ok && i < self->regions->count; i++)
        ok = finish_track(self, i, error);
    for (int i = 0; ok && i < self->tracker->tracks.count; i++)
        ok = hold_width(self, &self->tracker->tracks.items[i], error);
    for (int i = 0; ok && self->entry->transition == LF_CUT && i < self->old.count; i++) {
        const lf_region *left = &self->expected.items[i];
        ok = !left->id || lf_list_push(&self->entry->breaks,
                                       ((lf_break){left->label, left->id, 0, LF_AT_CUT}), error);
    }
    return ok;
}

bool lf_tracker_advance(lf_tracker *tracker, const lf_tracking *tracking, lf_timeline_entry *entry,
                        lf_frame_lookup lookup, lf_measurements *known, lf_error *error)
{
    lf_regions *regions = &entry->regions;
    step self = {tracker,
                 tracking,
                 entry,
                 {entry, tracking->timeline->picture, lookup, .known = known},
                 .old = tracker->tracks,
                 .regions = regions};
    tracker->arrivals.count = 0;
    if (tracking->options->disabled || regions->count + self.old.count == 0) {
        lf_tracker_forget(tracker);
        for (int i = 0; i < regions->count; i++)
            regions->items[i].id = new_id(&self, regions->items[i].label);
        return true;
    }
    tracker->tracks = (lf_tracks){0};
    self.origins =
        lf_alloc((size_t)regions->count + (size_t)self.old.count, sizeof *self.origins, error);
    const bool ok = self.origins && follow(&self, error);
    lf_rect_index_free(&self.seen);
    free(self.old.items);
    free(self.expected.items);
    free(self.origins);
    return ok;
}

void lf_tracker_relabel(lf_tracker *tracker, const lf_detectors *from, const lf_detectors *to)
{
    int kept = 0;
    for (int i = 0; i < tracker->tracks.count; i++) {
        lf_region *region = &tracker->tracks.items[i].region;
        if ((region->label = lf_detectors_same_label(from, region->label, to)) >= 0)
            tracker->tracks.items[kept++] = tracker->tracks.items[i];
    }
    tracker->tracks.count = kept;
}

bool lf_tracker_copy(lf_tracker *copy, const lf_tracker *tracker, lf_error *error)
{
    memcpy(copy->counts, tracker->counts, sizeof copy->counts);
    copy->tracks.count = 0;
    return lf_list_append(&copy->tracks, &tracker->tracks, error);
}

void lf_tracker_free(lf_tracker *tracker)
{
    free(tracker->tracks.items);
    free(tracker->arrivals.items);
}
