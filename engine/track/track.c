#include "track/track.h"

#include "track/resemblance.h"

// How much further it may have gone than its motion says, as a share of that.
static const double doubt = 0.25;

// As a share of its size; see slide_of.
static const double most_slide = 0.25;

// A head earns patience with each hit, so that a stray one leaves no box behind for long. It always
// has enough to get to the next frame in which the detector looks at its angle.
static const double sure_score = 0.85, sure_patience = 1, doubtful_patience = 0.1;
enum { FEWEST_PATIENT_FRAMES = 8 };

static double size_of(const lf_region *region)
{
    return sqrt(region->has_corners ? lf_quad_area(&region->corners)
                                    : (double)lf_rect_area(region->bounds));
}

static bool take_looks(lf_track *track, lf_lazy_frame *pixels, lf_error *error)
{
    lf_thumbnail now;
    if (!lf_measure_look(pixels, track->region.bounds, &now, error))
        return false;
    // The pattern of a head that leaves the picture would turn into that of the background.
    if (!track->region.is_unrecognised)
        track->look = track->pattern = now;
    else if (!lf_is_on_edge(track->region.bounds, pixels->picture))
        lf_blend_pattern(&track->pattern, &now);
    return true;
}

bool lf_track_move(lf_track *track, const lf_region *region, const lf_timed_frame *frame,
                   lf_lazy_frame *pixels, lf_error *error)
{
    const double seconds = frame->time - track->time;
    if (seconds != 0) {
        const lf_motion old = track->motion;
        const lf_point start = lf_region_centre(&track->region), end = lf_region_centre(region),
                       velocity = {(end.x - start.x) / seconds, (end.y - start.y) / seconds};
        const double growth = log(size_of(region) / size_of(&track->region)) / seconds;
        // A detector's boxes jitter, so one step counts only half.
        const double weight = old.is_known ? 0.5 : 1;
        track->motion = (lf_motion){lf_between(old.velocity, velocity, weight),
                                    old.growth + weight * (growth - old.growth), true};
    }
    track->region = *region;
    track->time = frame->time;
    track->seen_until = lf_frame_end(frame);
    track->unseen_frames = 0;
    if (region->is_unrecognised) {
        track->pattern_frames++;
        track->pattern_seconds += fabs(seconds);
    } else {
        track->recognised_until = track->seen_until;
    }
    if (region->state == LF_FOUND) {
        track->pattern_frames = 0;
        track->pattern_seconds = 0;
        const double earned = region->score >= sure_score ? sure_patience : doubtful_patience;
        track->patience = fmin(track->patience + earned, LF_MOST_PATIENCE);
        track->hit_scale = region->scale;
    }
    return !pixels || take_looks(track, pixels, error);
}

void lf_track_read(lf_track *track, const lf_timeline_entry *entry)
{
    if (track->region.state == LF_FOUND)
        lf_trail_take_text(&track->trail, entry->page, &track->region);
    lf_trail_move(&track->trail, entry->page, &track->region, entry->frame.time);
}

bool lf_track_has_patience(const lf_track *track, double time)
{
    return time > track->arrival - LF_MOST_PATIENCE &&
           (track->pattern_frames + track->unseen_frames < FEWEST_PATIENT_FRAMES ||
            track->pattern_seconds + fabs(time - track->time) < track->patience);
}

static lf_point travel(lf_motion motion, double seconds, double limit)
{
    return (lf_point){av_clipd(motion.velocity.x * seconds, -limit, limit),
                      av_clipd(motion.velocity.y * seconds, -limit, limit)};
}

lf_region lf_track_predict(const lf_track *track, double time)
{
    lf_region moved = track->region;
    lf_region_shift(&moved, travel(track->motion, time - track->time, 1 << 16));
    return moved;
}

// None moves or grows by more than `limit` pixels.
static lf_region cover_after(lf_motion motion, const lf_region *region, double seconds, int limit)
{
    const lf_rect last = region->bounds;
    const double growth = av_clipd(expm1(motion.growth * seconds * (1 + doubt)), 0, 1) / 2;
    const lf_point by = travel(motion, seconds * (region->has_corners ? 1 : 1 + doubt), limit),
                   margin = {fmin(growth * last.w, limit), fmin(growth * last.h, limit)};
    const double distance = hypot(by.x, by.y);
    lf_region cover = *region;
    if (region->has_corners) {
        const lf_quad moved = lf_quad_shift(region->corners, by);
        lf_region_set_corners(&cover,
                              lf_quad_grow(moved, doubt * distance + fmax(margin.x, margin.y)));
    } else if (region->is_ellipse) {
        // An ellipse within the box around both places would leave out a part of each.
        cover.bounds =
            lf_rect_grow(lf_rect_shift(last, (int)lround(by.x / 2), (int)lround(by.y / 2)),
                         (int)lround(distance / 2 + fmax(margin.x, margin.y)));
    } else {
        const int wider = (int)lround(margin.x), higher = (int)lround(margin.y);
        const lf_rect grown = {last.x - wider, last.y - higher, last.w + 2 * wider,
                               last.h + 2 * higher};
        cover.bounds =
            lf_rect_union(last, lf_rect_shift(grown, (int)lround(by.x), (int)lround(by.y)));
    }
    cover.is_extrapolated = !lf_rect_equal(cover.bounds, last);
    return cover;
}

// As a head turns, a box that follows its pattern slides towards one side with the face. So it
// grows with how much the pattern has changed.
static int slide_of(const lf_track *track)
{
    const double change = 1 - lf_thumbnail_correlation(&track->look, &track->pattern, 0, 0);
    return (int)lround(fmin(change, most_slide) *
                       FFMIN(track->region.bounds.w, track->region.bounds.h));
}

bool lf_track_cover(const lf_track *track, double time, lf_rect picture, lf_region *cover)
{
    *cover =
        cover_after(track->motion, &track->region, time - track->time, FFMAX(picture.w, picture.h));
    if (cover->is_unrecognised && track->trail.count == 0)
        cover->bounds = lf_rect_grow(cover->bounds, slide_of(track));
    return lf_rect_area(lf_rect_intersect(cover->bounds, picture)) > 0;
}

// Its size is judged by its last hit, or else a series of misses could blow it up step by step.
static void move_to_miss(const lf_track *track, const lf_misses *misses, lf_region *found)
{
    const lf_region expected = *found;
    for (int i = 0; i < misses->count; i++) {
        lf_region near = misses->items[i].region;
        if (near.label != expected.label || !lf_rect_overlaps(near.bounds, expected.bounds) ||
            near.scale > LF_MOST_GROWTH * track->hit_scale)
            continue;
        // What is partly covered seems smaller than it is.
        if (near.scale < track->hit_scale) {
            near.bounds = lf_rect_grow(
                near.bounds, (int)(near.bounds.h * (track->hit_scale / near.scale - 1) / 2));
            near.scale = track->hit_scale;
        }
        near.id = expected.id;
        near.state = LF_KEPT;
        *found = near;
        return;
    }
}

// The region has no score until it is found.
static lf_region try_place(const lf_track *track, lf_region place, const lf_tracking *tracking,
                           const lf_timeline_entry *entry)
{
    const lf_label *label = lf_label_of(tracking->timeline, &place);
    place.score = -INFINITY;
    if (lf_label_is_read(label)) {
        lf_region found = track->region;
        found.state = LF_KEPT;
        return lf_trail_find(&track->trail, entry->page, entry->frame.time,
                             track->unseen_frames == 0, &found)
                   ? found
                   : place;
    }
    if (!label->needs_pixels)
        move_to_miss(track, &entry->misses, &place);
    return place;
}

static bool try_pixels(lf_regions *regions, const lf_tracking *tracking, lf_lazy_frame *pixels,
                       lf_error *error)
{
    return !pixels || !tracking->detectors ||
           lf_measure_relocations(pixels, tracking->detectors, tracking->search, regions, error);
}

// Whether a track that is not where it was going may still be where it was.
static bool may_have_stopped(const lf_track *track, const lf_region *tried)
{
    return tried->score == -INFINITY && track->trail.count == 0 &&
           4 * lf_distance_between(tried, &track->region) >= lf_near_distance(track->region.bounds);
}

static bool find_by_pattern(const lf_track *track, double time, lf_lazy_frame *pixels,
                            lf_region *found, lf_error *error)
{
    lf_region region = lf_track_predict(track, time);
    region.state = LF_KEPT;
    if (!lf_measure_resemblance(pixels, &track->pattern, &region.bounds, &region.is_unrecognised,
                                error))
        return false;
    if (region.is_unrecognised)
        *found = region;
    return true;
}

bool lf_tracks_relocate(const lf_tracks *tracks, const lf_tracking *tracking,
                        const lf_timeline_entry *entry, lf_lazy_frame *pixels, lf_regions *found,
                        lf_error *error)
{
    bool ok = lf_list_reserve(found, tracks->count, error);
    for (int i = 0; ok && i < tracks->count; i++)
        found->items[found->count++] =
            try_place(&tracks->items[i], lf_track_predict(&tracks->items[i], entry->frame.time),
                      tracking, entry);
    ok = ok && try_pixels(found, tracking, pixels, error);
    // The second places are searched in one call too, which spreads them over the workers.
    lf_regions stopped = {0};
    for (int i = 0; ok && i < tracks->count; i++)
        ok = !may_have_stopped(&tracks->items[i], &found->items[i]) ||
             lf_list_push(&stopped,
                          try_place(&tracks->items[i], tracks->items[i].region, tracking, entry),
                          error);
    ok = ok && (stopped.count == 0 || try_pixels(&stopped, tracking, pixels, error));
    for (int i = 0, next = 0; ok && next < stopped.count; i++)
        if (may_have_stopped(&tracks->items[i], &found->items[i]))
            found->items[i] = stopped.items[next++];
    free(stopped.items);
    for (int i = 0; ok && pixels && i < tracks->count; i++) {
        const lf_track *track = &tracks->items[i];
        if (found->items[i].score == -INFINITY &&
            lf_has_looks(tracking->timeline, &track->region) &&
            lf_track_has_patience(track, entry->frame.time))
            ok = find_by_pattern(track, entry->frame.time, pixels, &found->items[i], error);
    }
    return ok;
}

bool lf_index_seen(lf_rect_index *index, lf_rect picture, const lf_regions *regions, int extra,
                   lf_error *error)
{
    if (!lf_rect_index_init(index, lf_rect_size(picture), regions->count + extra, error))
        return false;
    for (int i = 0; i < regions->count; i++)
        if (lf_region_is_seen(&regions->items[i]))
            lf_rect_index_add(index, i, regions->items[i].bounds);
    return true;
}

// Two readings of one text put its ends a little differently.
static bool covers_text(const lf_region *cover, const lf_region *text)
{
    const lf_quad outline = lf_region_outline(text);
    const lf_overlap overlap = lf_quad_overlap(
        lf_quad_grow(outline, -lf_quad_shorter_side(&outline) / 4), lf_region_outline(cover));
    return overlap.shared > 0.98 * overlap.first;
}

bool lf_is_taken(const lf_timeline *timeline, const lf_rect_index *index, const lf_regions *regions,
                 const lf_region *region)
{
    const lf_label *label = lf_label_of(timeline, region);
    for (lf_nearby near = lf_rect_index_near(index, region->bounds);
         !label->is_pointed_at && lf_nearby_next(&near);) {
        const lf_region *other = &regions->items[near.number];
        if (lf_label_is_read(label)
                ? lf_label_is_read(lf_label_of(timeline, other)) && covers_text(other, region)
                : other->label == region->label && lf_regions_overlap(other, region))
            return true;
    }
    return false;
}
