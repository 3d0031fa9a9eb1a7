#include "timeline/record.h"

// A frame is looked up a little after it begins, since its time was rounded.
static const double time_margin = 1e-5;

// Of a photo, which has no duration.
static const double shortest_stay = 1e-3;

enum { MOST_RECORD_LABELS = LF_MAX_TEMPLATES + LF_MAX_KIND_LABELS };

static double rounded(double time)
{
    return round(time * 1e6) / 1e6;
}

lf_stay lf_stay_of(const lf_region *region, const lf_timed_frame *frame)
{
    lf_stay stay = {rounded(frame->time),
                    rounded(frame->time + (frame->duration > 0 ? frame->duration : shortest_stay)),
                    region->bounds,
                    .shape = lf_shape_of(region),
                    .state = region->state,
                    .is_confusable = region->is_confusable};
    // The margin that filters would give a quad for its score is part of it from now on.
    lf_region grown = *region;
    if (region->has_corners) {
        lf_region_set_corners(
            &grown,
            lf_quad_grow(region->corners, lf_region_is_seen(region) ? lf_region_doubt(region) : 0));
        stay.bounds = grown.bounds;
    }
    for (int i = 0; region->has_corners && i < 4; i++) {
        const lf_point corner = grown.corners.corners[i];
        stay.corners[i][0] = (int)lround((corner.x - stay.bounds.x) * LF_CORNER_STEPS);
        stay.corners[i][1] = (int)lround((corner.y - stay.bounds.y) * LF_CORNER_STEPS);
    }
    return stay;
}

lf_recorded_track *lf_recorded_track_create(const lf_recorded_track *like, int room,
                                            lf_error *error)
{
    lf_recorded_track *self = lf_alloc(1, sizeof *self + (size_t)room * sizeof(lf_stay), error);
    if (!self)
        return NULL;
    self->references = 1;
    self->id = like->id;
    self->successor = like->successor;
    self->is_spared = like->is_spared;
    memcpy(self->name, like->name, sizeof self->name);
    return self;
}

lf_recorded_track *lf_recorded_track_retain(lf_recorded_track *track)
{
    track->references++;
    return track;
}

void lf_recorded_track_release(lf_recorded_track **track)
{
    if (*track && --(*track)->references == 0)
        free(*track);
    *track = NULL;
}

const lf_stay *lf_stay_at(const lf_recorded_track *track, double time)
{
    time += time_margin;
    if (time < lf_track_start(track) || time >= lf_track_end(track))
        return NULL;
    int low = 0;
    for (int high = track->count - 1; low < high;) {
        const int middle = (low + high + 1) / 2;
        if (track->stays[middle].start <= time)
            low = middle;
        else
            high = middle - 1;
    }
    return time < track->stays[low].end ? &track->stays[low] : NULL;
}

bool lf_recorded_tracks_add(lf_recorded_tracks *tracks, lf_recorded_track *track, lf_error *error)
{
    if (track && lf_list_push(tracks, track, error))
        return true;
    lf_recorded_track_release(&track);
    return false;
}

bool lf_recorded_tracks_share(lf_recorded_tracks *tracks, const lf_recorded_tracks *more,
                              lf_error *error)
{
    bool ok = true;
    for (int i = 0; ok && i < more->count; i++)
        ok = lf_recorded_tracks_add(tracks, lf_recorded_track_retain(more->items[i]), error);
    return ok;
}

void lf_recorded_tracks_free(lf_recorded_tracks *tracks)
{
    for (int i = 0; i < tracks->count; i++)
        lf_recorded_track_release(&tracks->items[i]);
    free((void *)tracks->items);
    *tracks = (lf_recorded_tracks){0};
}

// The index among its labels, or their count for a new name.
static int label_of(const lf_record *record, const lf_recorded_track *track)
{
    int label = 0;
    while (label < record->labels.count &&
           strcmp(record->labels.items[label].name, track->name) != 0)
        label++;
    return label;
}

lf_record *lf_record_create(lf_recorded_tracks *tracks,
                            const lf_searched_span searched[LF_SEARCHED_SPANS], lf_error *error)
{
    lf_record *self = lf_alloc(1, sizeof *self, error);
    if (!self) {
        lf_recorded_tracks_free(tracks);
        return NULL;
    }
    *self = (lf_record){1, .tracks = *tracks};
    memcpy(self->searched, searched, sizeof self->searched);
    *tracks = (lf_recorded_tracks){0};
    bool ok = true;
    for (int i = 0; ok && i < self->tracks.count; i++) {
        const lf_recorded_track *track = self->tracks.items[i];
        const int label = label_of(self, track);
        ok = label < self->labels.count ||
             ((label < MOST_RECORD_LABELS || lf_fail(error, "the tracks have too many names")) &&
              lf_list_push(&self->labels, (lf_label){.name = track->name}, error));
        for (int k = 0; ok && self->labels.items && k < track->count; k++)
            self->labels.items[label].shapes |= 1u << track->stays[k].shape;
    }
    if (!ok)
        lf_record_release(&self);
    return self;
}

lf_record *lf_record_retain(lf_record *record)
{
    if (record)
        record->references++;
    return record;
}

void lf_record_release(lf_record **record)
{
    lf_record *self = *record;
    *record = NULL;
    if (!self || --self->references > 0)
        return;
    lf_recorded_tracks_free(&self->tracks);
    free(self->labels.items);
    free(self);
}

bool lf_record_has_searched(const lf_record *record, const lf_timed_frame *frame)
{
    for (int i = 0; record && i < LF_SEARCHED_SPANS; i++)
        if (lf_frame_end(frame) >= record->searched[i].from + time_margin &&
            frame->time + time_margin < record->searched[i].until)
            return true;
    return false;
}

const lf_recorded_track *lf_record_find(const lf_record *record, int64_t id)
{
    for (int i = 0; i < record->tracks.count; i++)
        if (record->tracks.items[i]->id == id)
            return record->tracks.items[i];
    return NULL;
}

bool lf_record_place(const lf_record *record, int first_label, lf_timeline_entry *entry,
                     lf_error *error)
{
    for (int i = 0; i < record->tracks.count; i++) {
        const lf_recorded_track *track = record->tracks.items[i];
        const lf_stay *stay = lf_stay_at(track, entry->frame.time);
        if (!stay)
            continue;
        lf_region region = {stay->bounds,
                            .label = first_label + label_of(record, track),
                            .state = stay->state,
                            .is_ellipse = stay->shape == LF_ELLIPSE,
                            .has_corners = stay->shape == LF_QUAD,
                            .is_spared = track->is_spared && !stay->is_confusable,
                            .is_confusable = stay->is_confusable,
                            .score = 1,
                            .scale = 1,
                            .id = track->id};
        for (int k = 0; region.has_corners && k < 4; k++)
            region.corners.corners[k] =
                (lf_point){stay->bounds.x + (double)stay->corners[k][0] / LF_CORNER_STEPS,
                           stay->bounds.y + (double)stay->corners[k][1] / LF_CORNER_STEPS};
        if (!lf_list_push(&entry->regions, region, error))
            return false;
    }
    return true;
}
