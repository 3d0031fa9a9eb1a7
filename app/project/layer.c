#include "project/layer.h"

#include "core/text.h"

#include <libavutil/avstring.h>

static const double time_tolerance = 5e-6;

typedef LF_LIST(lf_stay) stays;

struct growing_track {
    int64_t id, successor;
    char name[LF_TRACK_NAME_SIZE];
    stays forward, backward;   // each in order
    bool has_hit;              // among the settled entries
    lf_recorded_track *joined; // null if that is out of date
};

const char *doubt_kind_name(doubt_kind kind)
{
    static const char *const names[DOUBT_KINDS] = {"near miss", "gap", "loss",
                                                   "tracker",   "cut", "sparing"};
    return names[kind];
}

bool layer_copy(layer *copy, const layer *self, lf_error *error)
{
    copy->searched_from = self->searched_from;
    copy->searched_until = self->searched_until;
    copy->is_complete = self->is_complete;
    return lf_recorded_tracks_share(&copy->tracks, &self->tracks, error) &&
           lf_list_append(&copy->doubts, &self->doubts, error);
}

void layer_free(layer *self)
{
    lf_recorded_tracks_free(&self->tracks);
    free(self->doubts.items);
    *self = (layer){0};
}

void layer_builder_free(layer_builder *self)
{
    for (int i = 0; i < self->tracks.count; i++) {
        free(self->tracks.items[i].forward.items);
        free(self->tracks.items[i].backward.items);
        lf_recorded_track_release(&self->tracks.items[i].joined);
    }
    free(self->tracks.items);
    free(self->doubts.items);
}

static int64_t id_in_layer(const layer_builder *self, int64_t id)
{
    return id > 0 && id < LF_IDS_IN_SERIES ? self->first_id + id : id;
}

// A template's name is a path.
static void take_name(char name[LF_TRACK_NAME_SIZE], const lf_label *label)
{
    lf_copy_printable(name, LF_TRACK_NAME_SIZE, av_basename(label->name), LF_ONE_LINE);
    while (!lf_is_utf8(name))
        name[strlen(name) - 1] = '\0';
}

// It is added if it is new.
static growing_track *find_track(layer_builder *self, int64_t id, const lf_label *label,
                                 lf_error *error)
{
    int low = 0;
    for (int high = self->tracks.count; low < high;) {
        const int middle = (low + high) / 2;
        if (self->tracks.items[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < self->tracks.count && self->tracks.items[low].id == id)
        return &self->tracks.items[low];
    if (!lf_list_reserve(&self->tracks, 1, error))
        return NULL;
    growing_track *track = &self->tracks.items[low];
    memmove(track + 1, track, (size_t)(self->tracks.count++ - low) * sizeof *track);
    *track = (growing_track){.id = id};
    take_name(track->name, label);
    return track;
}

// One that covers both, for the time of the first.
static lf_stay united(lf_stay own, const lf_stay *other)
{
    return (lf_stay){own.start, own.end, lf_rect_union(own.bounds, other->bounds),
                     .state = FFMIN(own.state, other->state),
                     .is_confusable = own.is_confusable || other->is_confusable};
}

static bool are_alike(const lf_stay *a, const lf_stay *b)
{
    return lf_rect_equal(a->bounds, b->bounds) &&
           memcmp(a->corners, b->corners, sizeof a->corners) == 0 && a->shape == b->shape &&
           a->state == b->state && a->is_confusable == b->is_confusable;
}

static bool append(stays *list, lf_stay stay, lf_error *error)
{
    lf_stay *last = list->count > 0 ? &list->items[list->count - 1] : NULL;
    if (last && stay.start < last->end - time_tolerance) {
        // It is a second box of the same frame.
        stay = united(stay, last);
        last->end = stay.start;
        list->count -= last->start >= last->end - time_tolerance;
    } else if (last && stay.start < last->end + time_tolerance) {
        stay.start = last->end;
        if (are_alike(last, &stay)) {
            last->end = stay.end;
            return true;
        }
    }
    return lf_list_push(list, stay, error);
}

static bool add_region(layer_builder *self, const lf_region *region, const lf_timed_frame *frame,
                       const lf_label *label, bool is_settled, lf_error *error)
{
    growing_track *track = find_track(self, id_in_layer(self, region->id), label, error);
    if (!track)
        return false;
    track->has_hit |= is_settled && region->state == LF_FOUND;
    const bool is_followed_back =
        region->state == LF_LEAD || (label->is_pointed_at && !track->has_hit);
    if (is_settled && !is_followed_back)
        return true;
    lf_recorded_track_release(&track->joined);
    return append(is_settled ? &track->backward : &track->forward, lf_stay_of(region, frame),
                  error);
}

bool layer_builder_add(layer_builder *self, const lf_timeline_entry *entry, const lf_labels *labels,
                       bool is_settled, lf_error *error)
{
    for (int i = 0; i < entry->regions.count; i++) {
        const lf_region *region = &entry->regions.items[i];
        if (!add_region(self, region, &entry->frame, &labels->items[region->label], is_settled,
                        error))
            return false;
    }
    for (int i = 0; !is_settled && i < entry->breaks.count; i++) {
        const lf_break *ended = &entry->breaks.items[i];
        growing_track *track =
            find_track(self, id_in_layer(self, ended->id), &labels->items[ended->label], error);
        if (!track)
            return false;
        track->successor = id_in_layer(self, ended->successor);
        lf_recorded_track_release(&track->joined);
    }
    self->searched_until = fmax(self->searched_until, lf_frame_end(&entry->frame));
    return true;
}

bool layer_builder_add_moment(layer_builder *self, const moment *own, const lf_labels *labels,
                              lf_error *error)
{
    static const doubt_kind kinds[] = {[MOMENT_NEAR_MISS] = DOUBT_NEAR_MISS,
                                       [MOMENT_GAP] = DOUBT_GAP,
                                       [MOMENT_LOST] = DOUBT_LOSS,
                                       [MOMENT_DOUBT] = DOUBT_TRACKER,
                                       [MOMENT_CUT] = DOUBT_CUT};
    // A gap that a box has bridged needs no one's attention.
    if (own->kind == MOMENT_GAP && own->is_held)
        return true;
    doubt result = {kinds[own->kind], .start = own->start, .end = own->end,
                    .box = moment_cover(own)};
    take_name(result.name, &labels->items[own->label]);
    return lf_list_push(&self->doubts, result, error);
}

// Goes through the times at which either list changes.
static bool merge(stays *result, const stays *first, const stays *second, lf_error *error)
{
    static const lf_stay none;
    const lf_stay *a = first->items ? first->items : &none, *const a_end = a + first->count,
                  *b = second->items ? second->items : &none, *const b_end = b + second->count;
    bool ok = true;
    for (double time = -INFINITY; ok && (a < a_end || b < b_end);) {
        const double a_start = a < a_end ? fmax(a->start, time) : INFINITY,
                     b_start = b < b_end ? fmax(b->start, time) : INFINITY;
        const bool has_a = a_start < b_start + time_tolerance,
                   has_b = b_start < a_start + time_tolerance;
        lf_stay stay = has_a && has_b ? united(*a, b) : has_a ? *a : *b;
        stay.start = fmin(a_start, b_start);
        time = stay.end = fmin(has_a ? a->end : a_start, has_b ? b->end : b_start);
        ok = append(result, stay, error);
        a += a < a_end && a->end < time + time_tolerance;
        b += b < b_end && b->end < time + time_tolerance;
    }
    return ok;
}

static bool join(growing_track *track, lf_error *error)
{
    stays all = {0};
    lf_recorded_track like = {.id = track->id, .successor = track->successor};
    memcpy(like.name, track->name, sizeof like.name);
    if (lf_list_reserve(&all, 1, error) && merge(&all, &track->forward, &track->backward, error) &&
        (track->joined = lf_recorded_track_create(&like, all.count, error))) {
        memcpy(track->joined->stays, all.items, (size_t)all.count * sizeof *all.items);
        track->joined->count = all.count;
    }
    free(all.items);
    return track->joined != NULL;
}

bool layer_builder_copy(layer_builder *self, layer *result, lf_error *error)
{
    result->searched_until = self->searched_until;
    bool ok = lf_list_append(&result->doubts, &self->doubts, error);
    for (int i = 0; ok && i < self->tracks.count; i++) {
        growing_track *track = &self->tracks.items[i];
        ok = (track->joined || join(track, error)) &&
             (track->joined->count == 0 ||
              lf_recorded_tracks_add(&result->tracks, lf_recorded_track_retain(track->joined),
                                     error));
    }
    return ok;
}
