#include "track/leads.h"

// A file has to be decoded again for its pixels, so a track that needs them is no longer looked for
// after it has been missed in this many frames in a row.
enum { MOST_UNSEEN_FRAMES = 6 };

// In seconds: for how long a thing that comes in over the picture's edge is covered before enough
// of it shows to be seen.
static const double longest_entrance = 3;

void lf_leads_take_motion(lf_tracks *arrivals, const lf_tracker *tracker)
{
    for (int i = 0; i < arrivals->count; i++)
        for (int j = 0; j < tracker->tracks.count; j++)
            if (tracker->tracks.items[j].region.id == arrivals->items[i].region.id)
                arrivals->items[i].motion = tracker->tracks.items[j].motion;
}

static int64_t area_within(lf_rect bounds, lf_rect picture)
{
    return lf_rect_area(lf_rect_intersect(bounds, picture));
}

// Whether, going by its motion, a smaller part of it is already in the picture then.
static bool is_entering(const lf_track *track, const lf_timed_frame *frame, lf_rect picture)
{
    const int64_t area = area_within(lf_track_predict(track, frame->time).bounds, picture);
    return !lf_rect_encloses(picture, track->region.bounds) && area > 0 &&
           area < area_within(track->region.bounds, picture) &&
           lf_frame_end(frame) > track->time - longest_entrance;
}

static void drop_ended(lf_tracks *tracks, const lf_tracking *tracking, const lf_timed_frame *frame)
{
    int kept = 0;
    for (int i = 0; i < tracks->count; i++) {
        const lf_track *track = &tracks->items[i];
        if (frame->time + frame->duration / 2 > track->gap_start &&
            (lf_frame_end(frame) > track->time - tracking->options->lead + LF_TIME_TOLERANCE ||
             is_entering(track, frame, tracking->timeline->picture)))
            tracks->items[kept++] = *track;
    }
    tracks->count = kept;
}

static bool needs_pixels(const lf_track *track, const lf_timeline *timeline)
{
    return timeline->labels.items[track->region.label].needs_pixels;
}

static bool is_given_up(const lf_track *track, const lf_timeline *timeline)
{
    return needs_pixels(track, timeline) && track->unseen_frames >= MOST_UNSEEN_FRAMES;
}

// In a gap, the box that is held from before it mostly covers the thing already.
static bool is_held_there(const lf_track *track, const lf_timeline_entry *entry)
{
    const lf_region expected = lf_track_predict(track, entry->frame.time);
    for (int i = 0; isfinite(track->gap_start) && i < entry->regions.count; i++) {
        const lf_region *held = &entry->regions.items[i];
        if (held->state == LF_HELD && held->label == expected.label &&
            lf_rect_encloses(held->bounds, expected.bounds))
            return true;
    }
    return false;
}

static bool add_to_entry(lf_tracks *tracks, const lf_tracking *tracking, lf_timeline_entry *entry,
                         lf_frame_lookup lookup, lf_error *error)
{
    const lf_timeline *timeline = tracking->timeline;
    const AVFrame *pixels = NULL;
    for (const lf_track *track = tracks->items; !pixels && track < tracks->items + tracks->count;
         track++)
        if (needs_pixels(track, timeline) && !is_given_up(track, timeline) &&
            !(pixels = lookup.get(lookup.user, entry, error)))
            return false;
    lf_regions found = {0};
    lf_rect_index seen = {0};
    bool ok = lf_tracks_relocate(tracks, tracking, entry, pixels, &found, error) &&
              lf_index_seen(&seen, timeline->picture, &entry->regions, 0, error);
    for (int i = 0; ok && i < tracks->count; i++) {
        lf_track *track = &tracks->items[i];
        lf_region *region = &found.items[i];
        if (region->score > -INFINITY && !is_given_up(track, timeline) &&
            !lf_is_taken(&seen, &entry->regions, region))
            lf_track_move(track, region, &entry->frame);
        else
            track->unseen_frames++;
        if (is_held_there(track, entry) ||
            !lf_track_cover(track, entry->frame.time, timeline->picture, region))
            continue;
        region->state = LF_LEAD;
        ok = lf_list_push(&entry->regions, *region, error);
    }
    lf_entry_trim(entry);
    lf_rect_index_free(&seen);
    free(found.items);
    return ok;
}

bool lf_leads_add(lf_tracks *arrivals, const lf_tracking *tracking, lf_timeline *timeline,
                  int origin, lf_frame_lookup lookup, lf_error *error)
{
    lf_timeline_entry *entries = timeline->entries.items;
    bool ok = true;
    for (int i = origin - 1; ok && i >= timeline->settled && entries[i + 1].transition != LF_CUT;
         i--) {
        drop_ended(arrivals, tracking, &entries[i].frame);
        if (arrivals->count == 0)
            break;
        ok = add_to_entry(arrivals, tracking, &entries[i], lookup, error);
    }
    arrivals->count = 0;
    return ok;
}

// Whether a track could be seen in the frame on its way back.
static bool has_free_miss(const lf_timeline_entry *entry)
{
    for (int i = 0; i < entry->misses.count; i++) {
        const lf_region *miss = &entry->misses.items[i].region;
        bool is_free = true;
        for (int j = 0; is_free && j < entry->regions.count; j++) {
            const lf_region *other = &entry->regions.items[j];
            is_free = !lf_region_is_seen(other) || other->label != miss->label ||
                      !lf_regions_overlap(other, miss);
        }
        if (is_free)
            return true;
    }
    return false;
}

void lf_leads_settle(lf_timeline *timeline, const lf_tracking_options *options)
{
    const lf_timeline_entry *newest = lf_timeline_newest(timeline);
    if (newest->transition == LF_CUT)
        timeline->settled = timeline->entries.count - 1;
    // What is followed by its pixels might be seen in any frame.
    for (int i = 0; i < timeline->labels.count; i++)
        if (timeline->labels.items[i].needs_pixels)
            return;
    const double reach = newest->frame.time - fmax(options->lead, longest_entrance);
    for (int i = timeline->entries.count - 1; i >= timeline->settled; i--) {
        const lf_timeline_entry *entry = &timeline->entries.items[i];
        if (lf_frame_end(&entry->frame) <= reach)
            timeline->settled = i + 1;
        else if (has_free_miss(entry))
            return;
    }
}
