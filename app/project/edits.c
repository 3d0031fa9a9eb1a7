#include "project/edits.h"

static const double same_box_iou = 0.5, time_tolerance = 1e-5;

// A track that has grown by more seconds in a new search is not the one that was spared, deleted
// or cut short.
static const double most_growth = 0.5;

const char *edit_kind_name(edit_kind kind)
{
    static const char *const names[EDIT_KINDS] = {"spare", "hide", "delete",  "split", "move",
                                                  "span",  "box",  "silence", "bleep", "sound"};
    return names[kind];
}

edit edit_of(edit_kind kind, const lf_recorded_track *track, double time)
{
    const lf_stay *now = lf_stay_at(track, time),
                  *stay = now ? now : &track->stays[track->count / 2];
    edit result = {kind,
                   .time = now ? time : stay->start,
                   .bounds = stay->bounds,
                   .place = stay->bounds,
                   .start = lf_track_start(track),
                   .end = lf_track_end(track)};
    result.track_start = result.start;
    result.track_end = result.end;
    memcpy(result.name, track->name, sizeof result.name);
    return result;
}

bool edits_add_boxes(const edit *list, int count)
{
    bool adds = false;
    for (int i = 0; i < count; i++)
        adds |= list[i].kind >= EDIT_MOVE && list[i].kind <= EDIT_BOX;
    return adds;
}

// The index of its track, or -1. Of two that have the same box, it is the one with the nearer span.
static int find_track(const lf_recorded_tracks *tracks, const edit *own)
{
    int best = -1;
    double most = same_box_iou;
    for (int i = 0; i < tracks->count; i++) {
        const lf_recorded_track *track = tracks->items[i];
        const lf_stay *stay = lf_stay_at(track, own->time);
        if (!stay || strcmp(track->name, own->name) != 0)
            continue;
        const lf_overlap overlap = lf_rect_overlap(stay->bounds, own->bounds);
        const double distance = fabs(lf_track_start(track) - own->track_start) +
                                fabs(lf_track_end(track) - own->track_end),
                     merit = overlap.shared / (overlap.first + overlap.second - overlap.shared) +
                             1e-3 / (1 + distance);
        best = merit > most ? i : best;
        most = fmax(most, merit);
    }
    return best;
}

// What the track has within the span, which may be nothing.
static lf_recorded_track *part_of(const lf_recorded_track *track, double start, double end,
                                  lf_error *error)
{
    lf_recorded_track *part = lf_recorded_track_create(track, track->count, error);
    for (int i = 0; part && i < track->count; i++) {
        lf_stay stay = track->stays[i];
        stay.start = fmax(stay.start, start);
        stay.end = fmin(stay.end, end);
        if (stay.end > stay.start + time_tolerance)
            part->stays[part->count++] = stay;
    }
    return part;
}

// A quad that changes its size becomes a box.
static void move_stay(lf_stay *stay, lf_rect from, lf_rect to)
{
    const lf_rect old = stay->bounds;
    stay->bounds = (lf_rect){old.x + to.x - from.x, old.y + to.y - from.y,
                             FFMAX(old.w + to.w - from.w, 2), FFMAX(old.h + to.h - from.h, 2)};
    if (stay->shape == LF_QUAD && (to.w != from.w || to.h != from.h))
        stay->shape = LF_BOX;
}

static bool add_box(lf_recorded_tracks *tracks, const edit *own, int64_t id, lf_error *error)
{
    lf_recorded_track *track =
        lf_recorded_track_create(&(lf_recorded_track){.id = id, .name = LF_BOX_NAME}, 1, error);
    if (track)
        track->stays[track->count++] = (lf_stay){own->start, own->end, .bounds = own->place};
    return lf_recorded_tracks_add(tracks, track, error);
}

// Takes the new track over. One without boxes removes the old.
static void replace(lf_recorded_tracks *tracks, int index, lf_recorded_track *track)
{
    lf_recorded_track_release(&tracks->items[index]);
    tracks->items[index] = track;
    if (track->count > 0)
        return;
    lf_recorded_track_release(&tracks->items[index]);
    tracks->items[index] = tracks->items[--tracks->count];
}

static bool split(lf_recorded_tracks *tracks, int index, double time, int64_t id, lf_error *error)
{
    lf_recorded_track *first = part_of(tracks->items[index], -INFINITY, time, error),
                      *second = first ? part_of(tracks->items[index], time, INFINITY, error) : NULL;
    if (!second || first->count == 0 || second->count == 0) {
        const bool ok = second != NULL;
        lf_recorded_track_release(&first);
        lf_recorded_track_release(&second);
        return ok;
    }
    first->successor = 0;
    second->id = id;
    replace(tracks, index, first);
    return lf_recorded_tracks_add(tracks, second, error);
}

// `id` is for a track that it makes.
static bool edit_track(lf_recorded_tracks *tracks, const edit *own, int64_t id, lf_error *error)
{
    const int index = own->kind == EDIT_BOX ? -1 : find_track(tracks, own);
    if (index < 0)
        return own->kind < EDIT_MOVE || add_box(tracks, own, id, error);
    const lf_recorded_track *old = tracks->items[index];
    const bool begins_sooner = lf_track_start(old) < own->track_start - most_growth;
    const bool ends_later = lf_track_end(old) > own->track_end + most_growth;
    if ((begins_sooner || ends_later) && (own->kind == EDIT_SPARE || own->kind == EDIT_DELETE))
        return true;
    if (own->kind == EDIT_SPLIT)
        return split(tracks, index, own->time, id, error);
    // An end that the user has left alone goes with what a new search finds. One that they have
    // moved cuts off nothing that they have not seen.
    const double start = fabs(own->start - own->track_start) < time_tolerance ? lf_track_start(old)
                         : begins_sooner ? fmin(own->start, lf_track_start(old))
                                         : own->start,
                 end = fabs(own->end - own->track_end) < time_tolerance ? lf_track_end(old)
                       : ends_later ? fmax(own->end, lf_track_end(old))
                                    : own->end;
    lf_recorded_track *track = own->kind == EDIT_SPAN ? part_of(old, start, end, error)
                               : own->kind == EDIT_DELETE
                                   ? lf_recorded_track_create(old, 0, error)
                                   : part_of(old, -INFINITY, INFINITY, error);
    if (!track)
        return false;
    if (own->kind == EDIT_SPARE || own->kind == EDIT_HIDE)
        track->is_spared = own->kind == EDIT_SPARE;
    for (int i = 0; own->kind == EDIT_MOVE && i < track->count; i++)
        move_stay(&track->stays[i], own->bounds, own->place);
    if (own->kind == EDIT_SPAN && track->count > 0) {
        track->stays[0].start = start;
        track->stays[track->count - 1].end = end;
    }
    replace(tracks, index, track);
    return true;
}

static bool edit_sound(lf_sound_edits *sound, const edit *own, lf_error *error)
{
    if (own->kind != EDIT_SOUND)
        return lf_list_push(sound, ((lf_sound_edit){own->start, own->end, own->kind == EDIT_BLEEP}),
                            error);
    int kept = 0;
    for (int i = 0; i < sound->count; i++)
        if (sound->items[i].end < own->start || sound->items[i].start > own->end)
            sound->items[kept++] = sound->items[i];
    sound->count = kept;
    return true;
}

static int64_t id_of_edit(int index)
{
    return LF_EDIT_SERIES * LF_IDS_IN_SERIES + index + 1;
}

static bool spans(const lf_recorded_track *track, const doubt *own)
{
    return lf_track_start(track) <= own->start + time_tolerance &&
           lf_track_end(track) >= own->end - time_tolerance;
}

// By a box of the user's. A tracker's doubt is also dealt with once its track is cut short.
static bool is_dealt_with(const doubt *own, const layer *found, const outcome_parts *parts,
                          const lf_record *record)
{
    for (int i = 0; i < parts->edit_count; i++) {
        const lf_recorded_track *track =
            parts->edits[i].kind == EDIT_BOX && parts->edits[i].start == own->start
                ? lf_record_find(record, id_of_edit(i))
                : NULL;
        if (track && spans(track, own) && !track->is_spared &&
            lf_rect_encloses(track->stays->bounds, own->box))
            return true;
    }
    for (int i = 0; own->kind == DOUBT_TRACKER && i < found->tracks.count; i++) {
        const lf_recorded_track *track = lf_record_find(record, found->tracks.items[i]->id);
        if (track && lf_stay_at(track, (own->start + own->end) / 2))
            return false;
    }
    return own->kind == DOUBT_TRACKER;
}

static int by_start(const void *first, const void *second)
{
    const doubt *a = first, *b = second;
    return a->start != b->start ? FFDIFFSIGN(a->start, b->start) : a->box.x - b->box.x;
}

// Null if that layer has none, or no longer needs it.
static const layer *early_layer(const outcome_parts *parts, int index)
{
    const layer *own = parts->layers[index],
                *early = parts->early_layers ? parts->early_layers[index] : NULL;
    return early && !own->is_complete && early->searched_until > own->searched_until ? early : NULL;
}

static bool add_doubts(project_outcome *self, const layer *found, double since,
                       const outcome_parts *parts, lf_error *error)
{
    bool ok = true;
    for (int i = 0; ok && i < found->doubts.count; i++) {
        const doubt *own = &found->doubts.items[i];
        ok = own->start < since || is_dealt_with(own, found, parts, self->record) ||
             lf_list_push(&self->doubts, *own, error);
    }
    return ok;
}

static bool list_doubts(project_outcome *self, const outcome_parts *parts, lf_error *error)
{
    const lf_record *record = self->record;
    bool ok = true;
    for (int i = 0; ok && i < parts->layer_count; i++) {
        const layer *own = parts->layers[i], *early = early_layer(parts, i);
        ok = add_doubts(self, own, -INFINITY, parts, error) &&
             (!early || add_doubts(self, early, own->searched_until, parts, error));
    }
    for (int i = 0; ok && i < record->tracks.count; i++) {
        const lf_recorded_track *track = record->tracks.items[i],
                                *next = track->is_spared && track->successor
                                            ? lf_record_find(record, track->successor)
                                            : NULL;
        if (!next || next->is_spared)
            continue;
        const lf_stay *now = lf_stay_at(next, lf_track_end(track)), *stay = now ? now : next->stays;
        doubt ended = {DOUBT_SPARING, .start = fmax(stay->start, lf_track_end(track)),
                       .end = stay->end, .box = stay->bounds, .id = next->id};
        memcpy(ended.name, next->name, sizeof ended.name);
        ok = lf_list_push(&self->doubts, ended, error);
    }
    if (self->doubts.count > 1)
        qsort(self->doubts.items, (size_t)self->doubts.count, sizeof(doubt), by_start);
    return ok;
}

static int by_track_start(const void *first, const void *second)
{
    const lf_recorded_track *a = *(lf_recorded_track *const *)first,
                            *b = *(lf_recorded_track *const *)second;
    return lf_track_start(a) != lf_track_start(b) ? FFDIFFSIGN(lf_track_start(a), lf_track_start(b))
                                                  : FFDIFFSIGN(a->id, b->id);
}

bool is_provisional(const lf_recorded_track *track)
{
    return track->id / LF_IDS_IN_SERIES == LF_EARLY_SERIES;
}

static bool add_provisional(lf_recorded_tracks *tracks, const layer *early, double since,
                            lf_error *error)
{
    for (int i = 0; i < early->tracks.count; i++) {
        lf_recorded_track *part = part_of(early->tracks.items[i], since, INFINITY, error);
        if (!part)
            return false;
        part->id = LF_EARLY_SERIES * LF_IDS_IN_SERIES + part->id % LF_IDS_IN_SERIES * LF_ID_SERIES +
                   part->id / LF_IDS_IN_SERIES;
        part->successor = 0;
        if (part->count == 0)
            lf_recorded_track_release(&part);
        else if (!lf_recorded_tracks_add(tracks, part, error))
            return false;
    }
    return true;
}

// Narrows the two spans to what that layer has too.
static void narrow_spans(lf_searched_span spans[LF_SEARCHED_SPANS], const layer *own,
                         const layer *early)
{
    if (own->is_complete)
        return;
    spans[0].until = fmin(spans[0].until, own->searched_until);
    spans[1].from = fmax(spans[1].from, early ? early->searched_from : INFINITY);
    if (early && !early->is_complete)
        spans[1].until = fmin(spans[1].until, early->searched_until);
}

project_outcome *outcome_create(const outcome_parts *parts, lf_error *error)
{
    project_outcome *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->references = 1;
    self->gives_regions =
        parts->layer_count > 0 || edits_add_boxes(parts->edits, parts->edit_count);
    lf_recorded_tracks tracks = {0};
    const lf_searched_span all = {parts->start > 0 ? parts->start : -INFINITY,
                                  parts->duration > 0 ? parts->start + parts->duration : INFINITY};
    lf_searched_span spans[LF_SEARCHED_SPANS] = {all, all};
    bool ok = true;
    for (int i = 0; ok && i < parts->layer_count; i++) {
        const layer *own = parts->layers[i], *early = early_layer(parts, i);
        narrow_spans(spans, own, early);
        ok = lf_recorded_tracks_share(&tracks, &own->tracks, error) &&
             (!early || add_provisional(&tracks, early, own->searched_until, error));
    }
    for (int i = 0; ok && i < parts->edit_count; i++)
        ok = parts->edits[i].kind >= EDIT_SILENCE
                 ? edit_sound(&self->sound, &parts->edits[i], error)
                 : edit_track(&tracks, &parts->edits[i], id_of_edit(i), error);
    if (tracks.count > 1)
        qsort((void *)tracks.items, (size_t)tracks.count, sizeof(lf_recorded_track *),
              by_track_start);
    if (!ok || !(self->record = lf_record_create(&tracks, spans, error)) ||
        !list_doubts(self, parts, error))
        outcome_release(&self);
    lf_recorded_tracks_free(&tracks);
    return self;
}

project_outcome *outcome_retain(project_outcome *self)
{
    if (self)
        self->references++;
    return self;
}

void outcome_release(project_outcome **pointer)
{
    project_outcome *self = *pointer;
    *pointer = NULL;
    if (!self || --self->references > 0)
        return;
    lf_record_release(&self->record);
    free(self->doubts.items);
    free(self->sound.items);
    free(self);
}
