#include "track/track.h"

// How much further it may have gone than its motion says, as a share of that.
static const double doubt = 0.25;

static double size_of(const lf_region *region)
{
    return sqrt(region->has_corners ? lf_quad_area(&region->corners)
                                    : (double)lf_rect_area(region->bounds));
}

void lf_track_move(lf_track *track, const lf_region *region, const lf_timed_frame *frame)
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
}

static lf_point travel(lf_motion motion, double seconds, double limit)
{
    return (lf_point){av_clipd(motion.velocity.x * seconds, -limit, limit),
                      av_clipd(motion.velocity.y * seconds, -limit, limit)};
}

lf_region lf_track_predict(const lf_track *track, double time)
{
    const lf_region *region = &track->region;
    const lf_point by = travel(track->motion, time - track->time, 1 << 16);
    lf_region moved = *region;
    if (region->has_corners) {
        lf_region_set_corners(&moved, lf_quad_shift(region->corners, by));
    } else {
        moved.bounds.x += (int)lround(by.x);
        moved.bounds.y += (int)lround(by.y);
    }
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
    cover.is_extrapolated = memcmp(&cover.bounds, &last, sizeof last) != 0;
    return cover;
}

bool lf_track_cover(const lf_track *track, double time, lf_rect picture, lf_region *cover)
{
    *cover =
        cover_after(track->motion, &track->region, time - track->time, FFMAX(picture.w, picture.h));
    return lf_rect_area(lf_rect_intersect(cover->bounds, picture)) > 0;
}

static void move_to_miss(lf_region *region, const lf_misses *misses)
{
    for (int i = 0; i < misses->count; i++) {
        lf_region near = misses->items[i].region;
        if (near.label != region->label || !lf_rect_overlaps(near.bounds, region->bounds))
            continue;
        // What is partly covered seems smaller than it is.
        near.bounds = lf_rect_grow(near.bounds, FFMAX(region->bounds.h - near.bounds.h, 0) / 2);
        near.scale = fmax(near.scale, region->scale);
        near.id = region->id;
        *region = near;
        return;
    }
}

static bool relocate(lf_regions *regions, const lf_tracking *tracking,
                     const lf_timeline_entry *entry, const AVFrame *pixels, lf_error *error)
{
    for (lf_region *region = regions->items; region < regions->items + regions->count; region++) {
        region->score = -INFINITY;
        if (!tracking->timeline->labels.items[region->label].needs_pixels)
            move_to_miss(region, &entry->misses);
    }
    return !pixels || !tracking->detectors ||
           lf_detectors_relocate(tracking->detectors, pixels, regions, tracking->search, error);
}

// Whether a track that is not where it was going may still be where it was.
static bool may_have_stopped(const lf_track *track, const lf_region *tried)
{
    return tried->score == -INFINITY &&
           4 * lf_distance_between(tried, &track->region) >= lf_near_distance(track->region.bounds);
}

bool lf_tracks_relocate(const lf_tracks *tracks, const lf_tracking *tracking,
                        const lf_timeline_entry *entry, const AVFrame *pixels, lf_regions *found,
                        lf_error *error)
{
    bool ok = lf_list_reserve(found, tracks->count, error);
    for (int i = 0; ok && i < tracks->count; i++)
        found->items[found->count++] = lf_track_predict(&tracks->items[i], entry->frame.time);
    ok = ok && relocate(found, tracking, entry, pixels, error);
    // The second places are searched in one call too, which spreads them over the workers.
    lf_regions stopped = {0};
    for (int i = 0; ok && i < tracks->count; i++)
        ok = !may_have_stopped(&tracks->items[i], &found->items[i]) ||
             lf_list_push(&stopped, tracks->items[i].region, error);
    ok = ok && (stopped.count == 0 || relocate(&stopped, tracking, entry, pixels, error));
    for (int i = 0, next = 0; ok && next < stopped.count; i++)
        if (may_have_stopped(&tracks->items[i], &found->items[i]))
            found->items[i] = stopped.items[next++];
    free(stopped.items);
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

bool lf_is_taken(const lf_rect_index *index, const lf_regions *regions, const lf_region *region)
{
    for (lf_nearby near = lf_rect_index_near(index, region->bounds); lf_nearby_next(&near);) {
        const lf_region *other = &regions->items[near.number];
        if (other->label == region->label && lf_regions_overlap(other, region))
            return true;
    }
    return false;
}
