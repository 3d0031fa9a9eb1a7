#include "track/leads.h"

// A file has to be decoded again for its pixels, so a track that needs them is no longer looked for
// after it has been missed in this many frames in a row.
enum { MOST_UNSEEN_FRAMES = 6 };

// A head is followed back at once for this many frames, which a pipeline still has.
enum { PROMPT_FRAMES = 6 };

void lf_leads_free(lf_leads *leads)
{
    free(leads->arrivals.items);
    free(leads->deferred.items);
}

void lf_leads_update(lf_leads *leads, const lf_tracker *tracker)
{
    for (int i = 0; i < tracker->tracks.count; i++) {
        const lf_track *now = &tracker->tracks.items[i];
        for (int j = 0; j < leads->arrivals.count; j++)
            if (leads->arrivals.items[j].region.id == now->region.id)
                leads->arrivals.items[j].motion = now->motion;
        for (int j = 0; j < leads->deferred.count; j++)
            if (leads->deferred.items[j].first_id == now->first_id)
                leads->deferred.items[j].patience = now->patience;
    }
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
           lf_frame_end(frame) > track->time - LF_LONGEST_ENTRANCE;
}

static void drop_ended(lf_tracks *tracks, const lf_tracking *tracking, const lf_timed_frame *frame)
{
    int kept = 0;
    for (int i = 0; i < tracks->count; i++) {
        const lf_track *track = &tracks->items[i];
        if (lf_label_of(tracking->timeline, &track->region)->is_pointed_at
                ? track->unseen_frames == 0
                : frame->time + frame->duration / 2 > track->gap_start &&
                      (lf_frame_end(frame) >
                           track->time - tracking->options->lead + LF_TIME_TOLERANCE ||
                       is_entering(track, frame, tracking->timeline->picture)))
            tracks->items[kept++] = *track;
    }
    tracks->count = kept;
}

static bool wants_pixels(const lf_track *track, const lf_timeline *timeline, double time)
{
    const lf_label *label = &timeline->labels.items[track->region.label];
    return track->unseen_frames < MOST_UNSEEN_FRAMES &&
           (label->needs_pixels || (label->has_looks && lf_track_has_patience(track, time)));
}

// One that is given up must not be found just because another has asked for the frame.
static bool counts_as_seen(const lf_track *track, const lf_region *found,
                           const lf_timeline *timeline)
{
    return found->score > -INFINITY &&
           (track->unseen_frames < MOST_UNSEEN_FRAMES || track->trail.count > 0 ||
            !(timeline->labels.items[found->label].needs_pixels || found->is_unrecognised));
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
    if (tracks->count == 0)
        return true;
    lf_lazy_frame frame = {entry, timeline->picture, .lookup = lookup}, *pixels = NULL;
    for (const lf_track *track = tracks->items; track < tracks->items + tracks->count; track++)
        pixels = wants_pixels(track, timeline, entry->frame.time) ? &frame : pixels;
    lf_regions found = {0};
    lf_rect_index seen = {0};
    bool ok = lf_tracks_relocate(tracks, tracking, entry, pixels, &found, error) &&
              lf_index_seen(&seen, timeline->picture, &entry->regions, 0, error);
    for (int i = 0; ok && i < tracks->count; i++) {
        lf_track *track = &tracks->items[i];
        lf_region *region = &found.items[i];
        const bool takes_looks =
            lf_has_looks(timeline, region) && wants_pixels(track, timeline, entry->frame.time);
        track->reached = entry->frame.index;
        const lf_label *label = lf_label_of(timeline, region);
        const bool is_there = counts_as_seen(track, region, timeline),
                   is_seen = is_there && !lf_is_taken(timeline, &seen, &entry->regions, region);
        if (is_seen)
            ok = lf_track_move(track, region, &entry->frame, takes_looks ? pixels : NULL, error);
        else
            track->unseen_frames++;
        if (is_seen && lf_label_is_read(label))
            lf_track_read(track, entry);
        // Another track has this text from here on, and has been followed back itself.
        if (is_there && !is_seen && lf_label_is_read(label))
            track->gap_start = INFINITY;
        if (!ok || track->gap_start == INFINITY || (label->is_pointed_at && !is_seen) ||
            is_held_there(track, entry) ||
            !lf_track_cover(track, entry->frame.time, timeline->picture, region))
            continue;
        region->state = label->is_pointed_at ? LF_KEPT : LF_LEAD;
        region->is_confusable |= region->is_doubted;
        ok = lf_list_push(&entry->regions, *region, error);
    }
    lf_entry_trim(entry);
    lf_rect_index_free(&seen);
    free(found.items);
    return ok;
}

// Moves the tracks that have looks to the other list.
static bool defer(lf_tracks *tracks, lf_tracks *deferred, const lf_timeline *timeline,
                  lf_error *error)
{
    int kept = 0;
    for (int i = 0; i < tracks->count; i++)
        if (!lf_has_looks(timeline, &tracks->items[i].region))
            tracks->items[kept++] = tracks->items[i];
        else if (!lf_list_push(deferred, tracks->items[i], error))
            return false;
    tracks->count = kept;
    return true;
}

bool lf_leads_add(lf_leads *leads, const lf_tracking *tracking, lf_timeline *timeline,
                  lf_frame_lookup lookup, lf_error *error)
{
    lf_timeline_entry *entries = timeline->entries.items;
    lf_tracks *tracks = &leads->arrivals;
    const int newest = timeline->entries.count - 1;
    bool ok = true;
    for (int i = newest - 1;
         ok && tracks->count > 0 && i >= timeline->settled && entries[i + 1].transition != LF_CUT;
         i--) {
        drop_ended(tracks, tracking, &entries[i].frame);
        ok = (!leads->may_defer || newest - i <= PROMPT_FRAMES ||
              defer(tracks, &leads->deferred, timeline, error)) &&
             add_to_entry(tracks, tracking, &entries[i], lookup, error);
    }
    tracks->count = 0;
    return ok;
}

bool lf_leads_resume(lf_leads *leads, const lf_tracking *tracking, lf_timeline *timeline,
                     lf_frame_lookup lookup, lf_error *error)
{
    lf_timeline_entry *entries = timeline->entries.items;
    lf_tracks *waiting = &leads->deferred, tracks = {0};
    bool ok = true;
    for (int i = timeline->entries.count - 2;
         ok && waiting->count + tracks.count > 0 && i >= timeline->settled; i--) {
        // They were deferred in the order of their frames.
        while (ok && waiting->count > 0 &&
               waiting->items[waiting->count - 1].reached > entries[i].frame.index)
            ok = lf_list_push(&tracks, waiting->items[--waiting->count], error);
        if (entries[i + 1].transition == LF_CUT)
            tracks.count = 0;
        drop_ended(&tracks, tracking, &entries[i].frame);
        ok = ok && add_to_entry(&tracks, tracking, &entries[i], lookup, error);
    }
    waiting->count = 0;
    free(tracks.items);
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

// Beyond the reach of its pattern, a head is followed only from one near miss to the next.
static void settle_beyond_reach(lf_timeline *timeline, const lf_tracking_options *options)
{
    const double pattern_reach = lf_timeline_newest(timeline)->frame.time - LF_MOST_PATIENCE,
                 reach = pattern_reach - fmax(options->lead, LF_LONGEST_ENTRANCE);
    for (int i = timeline->entries.count - 1; i >= timeline->settled; i--) {
        const lf_timeline_entry *entry = &timeline->entries.items[i];
        if (lf_frame_end(&entry->frame) <= reach)
            timeline->settled = i + 1;
        else if (entry->frame.time <= pattern_reach && has_free_miss(entry))
            return;
    }
}

bool lf_leads_settle(lf_leads *leads, const lf_tracking *tracking, lf_timeline *timeline,
                     lf_frame_lookup lookup, lf_error *error)
{
    const lf_timeline_entry *newest = lf_timeline_newest(timeline);
    if (leads->deferred.count > 0 && newest->transition != LF_CUT &&
        newest->frame.time < leads->deferred.items[0].arrival + LF_MOST_PATIENCE)
        return true;
    if (!lf_leads_resume(leads, tracking, timeline, lookup, error))
        return false;
    if (newest->transition == LF_CUT)
        timeline->settled = timeline->entries.count - 1;
    // A template or a text might be seen in any frame.
    for (int i = 0; i < timeline->labels.count; i++)
        if (timeline->labels.items[i].needs_pixels || lf_label_is_read(&timeline->labels.items[i]))
            return true;
    settle_beyond_reach(timeline, tracking->options);
    return true;
}
