#include "track/tracker.h"

#include "search/rect_index.h"

static const double time_tolerance = 1e-6;

// One face correlates by more than this from frame to frame, even when a hand comes before it.
static const double same_look = 0.75;
enum { LOOK_SAMPLES = 3, LOOK_SHIFT = 2 };

// In sizes of a box: how near two instances can be confused, and how far a face can move at once.
static const double confusable_offset = 0.7, longest_face_step = 0.5;

typedef struct {
    double distance;
    int track, hit;
} pairing;

static lf_region predicted(const lf_track *track, const lf_timed_frame *frame)
{
    return lf_motion_predict(track->motion, &track->region, frame->time - track->time);
}

// The region for a frame in which it is not seen. False if that lies outside the picture.
static bool extrapolate(const lf_track *track, const lf_timed_frame *frame, lf_region_state state,
                        lf_region *region)
{
    const lf_rect picture = lf_frame_bounds(frame->pixels);
    *region = lf_motion_cover(track->motion, &track->region, frame->time - track->time,
                              FFMAX(picture.w, picture.h));
    region->state = state;
    return lf_rect_area(lf_rect_intersect(region->bounds, picture)) > 0;
}

static void move_track(lf_track *track, const lf_region *region, const lf_timed_frame *frame)
{
    track->motion =
        lf_motion_update(track->motion, &track->region, region, frame->time - track->time);
    track->region = *region;
    track->time = frame->time;
    track->seen_until = lf_frame_end(frame);
}

static double distance_between(const lf_region *a, const lf_region *b)
{
    return lf_distance(lf_rect_centre(a->bounds), lf_rect_centre(b->bounds));
}

// From where the track was or from where it was going, whichever is nearer.
static double distance_from(const lf_track *track, const lf_region *expected, const lf_region *hit)
{
    return fmin(distance_between(&track->region, hit), distance_between(expected, hit));
}

// Whether they could be one instance.
static bool are_alike(const lf_region *a, const lf_region *b)
{
    return a->label == b->label && fmax(a->scale, b->scale) <= 1.5 * fmin(a->scale, b->scale);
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

static bool is_taken(const lf_regions *regions, const lf_rect_index *seen, const lf_region *region)
{
    for (lf_nearby near = lf_rect_index_near(seen, region->bounds); lf_nearby_next(&near);) {
        const lf_region *other = &regions->items[near.number];
        if (other->label == region->label && lf_regions_overlap(other, region))
            return true;
    }
    return false;
}

// Looks for each track where it was going, and failing that where it was. `found` gets a region for
// each, as from lf_detectors_relocate.
static bool relocate(const lf_tracks *tracks, const lf_track_request *request, lf_regions *found,
                     lf_error *error)
{
    const AVFrame *pixels = request->frame.pixels;
    bool ok = true;
    for (int i = 0; ok && i < tracks->count; i++)
        ok = lf_list_push(found, predicted(&tracks->items[i], &request->frame), error);
    ok = ok && lf_detectors_relocate(request->detectors, pixels, found, request->search, error);
    for (int i = 0; ok && i < tracks->count; i++) {
        lf_region *region = &found->items[i];
        const lf_region *last = &tracks->items[i].region;
        if (region->score > -INFINITY ||
            4 * distance_between(region, last) < lf_near_distance(last->bounds))
            continue;
        *region = *last;
        ok = lf_detectors_relocate(request->detectors, pixels, &(lf_regions){region, 1, 1},
                                   request->search, error);
    }
    return ok;
}

// One step from frame to frame.
typedef struct {
    lf_tracker *tracker;
    const lf_track_request *now;
    lf_transition transition;
    lf_tracks old;
    lf_regions expected; // for each of those; without an id once a region goes on with it
    lf_regions *regions; // of the frame
    lf_rect_index seen;  // among those
    int *origins;        // for each of those, its old track plus one
} step;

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

// Gives hits the ids of the nearest tracks. Most have hardly moved, and are out of the way before
// the far pairs are listed.
static bool pair_up(step *self, lf_error *error)
{
    return pair_within(self, 4, error) && pair_within(self, INT_MAX, error);
}

static bool is_still_held(const step *self, const lf_track *track)
{
    return self->transition != LF_CUT &&
           self->now->frame.time < track->seen_until + self->now->options->hold - time_tolerance;
}

// Appends a kept or a held region for each track without a hit, unless that ends.
static bool continue_tracks(step *self, lf_error *error)
{
    lf_regions *regions = self->regions, moved = {0};
    lf_tracks lost = {0};
    bool ok = lf_list_reserve(regions, self->old.count, error);
    for (int i = 0; ok && i < self->old.count; i++)
        ok = !self->expected.items[i].id || lf_list_push(&lost, self->old.items[i], error);
    ok = ok && (lost.count == 0 || relocate(&lost, self->now, &moved, error));
    for (int i = 0, next = 0; ok && next < moved.count; i++) {
        if (!self->expected.items[i].id)
            continue;
        const lf_track *track = &self->old.items[i];
        lf_region region = moved.items[next++];
        region.state = LF_KEPT;
        if (region.score > -INFINITY && !is_taken(regions, &self->seen, &region))
            lf_rect_index_add(&self->seen, regions->count, region.bounds);
        else if (!is_still_held(self, track) ||
                 !extrapolate(track, &self->now->frame, LF_HELD, &region))
            continue;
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
    if (first == second || !self->origins[first] || !are_alike(a, b))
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
    const int series = lf_detectors_id_series(self->now->detectors, label);
    return series * LF_IDS_IN_SERIES + ++self->tracker->counts[series];
}

// Gives the region its final id, and the tracker its track.
static bool settle(step *self, int index, lf_error *error)
{
    lf_tracker *tracker = self->tracker;
    const lf_timed_frame *frame = &self->now->frame;
    lf_region *region = &self->regions->items[index];
    const lf_track *old = self->origins[index] ? &self->old.items[self->origins[index] - 1] : NULL;
    lf_track track =
        old && self->transition != LF_CUT ? *old : (lf_track){*region, .time = frame->time};
    const bool has_look =
        lf_region_is_seen(region) && lf_detectors_have_looks(self->now->detectors, region->label);
    if (has_look &&
        !lf_thumbnail_take(&track.look, frame->pixels, region->bounds, LOOK_SAMPLES, error))
        return false;
    const bool is_cut = self->transition != LF_SAME_SCENE,
               crosses = old && region->is_confusable && !old->region.is_confusable,
               changes = old && has_look &&
                         (jump_to(self, index, index) > longest_face_step * region->bounds.w ||
                          !looks_alike(&old->look, &track.look));
    if (!old || is_cut || crosses || changes)
        region->id = new_id(self, region->label);
    if (lf_region_is_seen(region))
        move_track(&track, region, frame);
    track.region.id = region->id;
    track.region.is_confusable = region->is_confusable;
    if (!lf_list_push(&tracker->tracks, track, error))
        return false;
    if (!old)
        return self->transition == LF_CUT || lf_list_push(&tracker->newcomers, track, error);
    const lf_break ended = {region->label, old->region.id, region->id,
                            is_cut    ? LF_AT_CUT
                            : crosses ? LF_AT_CROSSING
                                      : LF_AT_CHANGE};
    return ended.id == ended.successor || lf_list_push(&tracker->breaks, ended, error);
}

static bool follow(step *self, lf_error *error)
{
    lf_tracker *tracker = self->tracker;
    const lf_timed_frame *frame = &self->now->frame;
    bool ok = lf_cut_finder_next(&tracker->cuts, frame, &self->transition, error);
    for (int i = 0; ok && i < self->old.count; i++)
        ok = lf_list_push(&self->expected, predicted(&self->old.items[i], frame), error);
    ok = ok && index_seen(&self->seen, self->now, self->regions, self->old.count, error) &&
         pair_up(self, error) && continue_tracks(self, error);
    if (ok)
        mark_confusable(self);
    for (int i = 0; ok && i < self->regions->count; i++)
        ok = settle(self, i, error);
    for (int i = 0; ok && self->transition == LF_CUT && i < self->old.count; i++) {
        const lf_region *left = &self->expected.items[i];
        ok = !left->id || lf_list_push(&tracker->breaks,
                                       ((lf_break){left->label, left->id, 0, LF_AT_CUT}), error);
    }
    return ok;
}

bool lf_tracker_advance(lf_tracker *tracker, const lf_track_request *now, const lf_regions *hits,
                        lf_regions *regions, lf_error *error)
{
    regions->count = tracker->newcomers.count = tracker->breaks.count = 0;
    if (!lf_list_append(regions, hits, error))
        return false;
    step self = {tracker, now, .old = tracker->tracks, .regions = regions};
    // Looking for cuts would cost the time of fetching each frame from a device.
    if (now->options->disabled || hits->count + self.old.count == 0) {
        lf_tracker_forget(tracker);
        for (int i = 0; i < regions->count; i++)
            regions->items[i].id = new_id(&self, regions->items[i].label);
        return true;
    }
    tracker->tracks = (lf_tracks){0};
    self.origins =
        lf_alloc((size_t)hits->count + (size_t)self.old.count, sizeof *self.origins, error);
    const bool ok = self.origins && follow(&self, error);
    lf_rect_index_free(&self.seen);
    free(self.old.items);
    free(self.expected.items);
    free(self.origins);
    return ok;
}

void lf_tracker_forget(lf_tracker *tracker)
{
    tracker->tracks.count = 0;
    lf_cut_finder_reset(&tracker->cuts);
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
    copy->cuts = tracker->cuts;
    copy->tracks.count = 0;
    return lf_list_append(&copy->tracks, &tracker->tracks, error);
}

void lf_tracker_free(lf_tracker *tracker)
{
    free(tracker->tracks.items);
    free(tracker->newcomers.items);
    free(tracker->breaks.items);
}

bool lf_leads_begin(lf_leads *leads, const lf_tracker *tracker, lf_error *error)
{
    leads->tracks.count = 0;
    lf_cut_finder_reset(&leads->cuts);
    return lf_list_append(&leads->tracks, &tracker->newcomers, error);
}

bool lf_leads_take_motion(lf_leads *leads, const lf_tracker *tracker, const lf_timed_frame *next,
                          lf_error *error)
{
    for (int i = 0; i < leads->tracks.count; i++)
        for (int j = 0; j < tracker->tracks.count; j++)
            if (tracker->tracks.items[j].region.id == leads->tracks.items[i].region.id)
                leads->tracks.items[i].motion = tracker->tracks.items[j].motion;
    // A cut is known by being more sudden than the change before it.
    lf_transition ignored;
    return lf_cut_finder_next(&leads->cuts, next, &ignored, error);
}

bool lf_leads_go_back(lf_leads *leads, const lf_track_request *earlier, lf_regions *regions,
                      lf_error *error)
{
    const lf_timed_frame *frame = &earlier->frame;
    lf_tracks *tracks = &leads->tracks;
    lf_transition transition = LF_SAME_SCENE;
    if (tracks->count > 0 && !lf_cut_finder_next(&leads->cuts, frame, &transition, error))
        return false;
    if (tracks->count == 0 || frame->time == tracks->items[0].time)
        return true;
    if (transition == LF_CUT) {
        tracks->count = 0;
        return true;
    }
    lf_regions moved = {0};
    lf_rect_index seen = {0};
    bool ok =
        relocate(tracks, earlier, &moved, error) && index_seen(&seen, earlier, regions, 0, error);
    for (int i = 0; ok && i < tracks->count; i++) {
        lf_region *region = &moved.items[i];
        if (region->score > -INFINITY && !is_taken(regions, &seen, region))
            move_track(&tracks->items[i], region, frame);
        ok = !extrapolate(&tracks->items[i], frame, LF_LEAD, region) ||
             lf_list_push(regions, *region, error);
    }
    lf_rect_index_free(&seen);
    free(moved.items);
    return ok;
}
