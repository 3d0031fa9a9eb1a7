#include "report/moments.h"

// By method: how far under its limit a miss is near, and how far it is of no concern.
static const double near_margins[LF_METHOD_COUNT] = {
    [LF_NCC] = 0.1, [LF_SSD] = 0.015, [LF_SHAPE] = 0.15};
static const double harmless_margins[LF_METHOD_COUNT] = {
    [LF_NCC] = 0.2, [LF_SSD] = 0.03, [LF_SHAPE] = 0.25};

static const double harmless_network_margin = 0.2;

// In seconds: a near miss goes on across a pause; a track may come back; a lost one is covered; and
// what stays just under the limit for longer is more likely a look-alike.
static const double longest_pause = 0.25, longest_gap = 2, covered_loss = 1, lasting = 2;

static const double uncovered_gap_doubt = 0.35, loss_doubt = 0.2, held_gap_doubt = 0.1,
                    tracker_doubt = 0.9, cut_doubt = 0.3;

enum { MOST_OPEN = 256 };

double near_score(const lf_search_options *options)
{
    return lf_min_score(options) - near_margins[options->method];
}

double harmless_score(const lf_search_options *options)
{
    return lf_min_score(options) - harmless_margins[options->method];
}

static bool is_mostly_within(lf_rect inner, lf_rect outer)
{
    return 2 * lf_rect_area(lf_rect_intersect(inner, outer)) > lf_rect_area(inner);
}

static void close_moment(moments *self, moment *own, bool is_listed)
{
    moment done = *own;
    *own = self->open.items[--self->open.count];
    if (done.kind == MOMENT_NEAR_MISS && done.doubt < 1 && done.end - done.start > lasting)
        done.doubt /= 2;
    if (is_listed && self->on_moment)
        self->on_moment(self->user, &done);
    for (int i = 0; is_listed && i < FFMIN(self->count + 1, LISTED_MOMENTS); i++)
        if (i == self->count || done.doubt > self->listed[i].doubt ||
            (done.doubt == self->listed[i].doubt && done.start < self->listed[i].start))
            FFSWAP(moment, done, self->listed[i]);
    self->count += is_listed;
    snapshot_free(&done.picture);
}

// Null after a failure, or if there are too many.
static moment *open_moment(moments *self, moment own, bool *ok, lf_error *error)
{
    self->has_skipped |= self->open.count == MOST_OPEN;
    if (self->open.count == MOST_OPEN || !(*ok = lf_list_push(&self->open, own, error)))
        return NULL;
    return &self->open.items[self->open.count - 1];
}

static bool take_picture(const moments *self, moment *own, const lf_result *result, lf_error *error)
{
    return !self->takes_pictures || snapshot_take(&own->picture, result, own->last, error);
}

static double doubt_of(const moments *self, const lf_miss *miss)
{
    if (!miss->has_method)
        return 1 + (miss->region.score - miss->min_score) / harmless_network_margin;
    const lf_search_options options =
        miss->is_second_opinion
            ? (lf_search_options){.method = miss->method}
            : lf_template_options(&self->options->templates.items[miss->region.label],
                                  &self->options->search);
    if (!miss->is_second_opinion && miss->region.score < near_score(&options))
        return 0;
    return (miss->region.score - harmless_score(&options)) / harmless_margins[miss->method];
}

static bool note_miss(moments *self, const lf_result *result, const lf_miss *miss, lf_error *error)
{
    const lf_rect bounds = miss->region.bounds;
    const double doubt = doubt_of(self, miss);
    bool is_open = doubt > 0, ok = true;
    for (int i = 0; is_open && i < result->entry->regions.count; i++)
        is_open = !is_mostly_within(bounds, result->entry->regions.items[i].bounds);
    if (!is_open)
        return true;
    moment *own = NULL;
    for (moment *other = self->open.items; !own && other < self->open.items + self->open.count;
         other++)
        if (other->kind == MOMENT_NEAR_MISS && other->label == miss->region.label &&
            (is_mostly_within(bounds, other->last) || is_mostly_within(other->last, bounds)))
            own = other;
    if (!own && !(own = open_moment(self,
                                    (moment){MOMENT_NEAR_MISS, miss->region.label,
                                             result->entry->frame.time, .box = bounds,
                                             .last = bounds, .pictured_doubt = -1},
                                    &ok, error)))
        return ok;
    // The first in a frame is the best of its method, and the others are mostly its echoes.
    if (own->end > result->entry->frame.time + result->entry->frame.duration / 2 &&
        doubt <= own->doubt)
        return true;
    own->end = lf_frame_end(&result->entry->frame);
    own->last = bounds;
    own->box = lf_rect_union(own->box, bounds);
    if (doubt > own->doubt) {
        own->doubt = doubt;
        own->best = *miss;
    }
    if (doubt < own->pictured_doubt + 0.1)
        return true;
    own->pictured_doubt = doubt;
    return take_picture(self, own, result, error);
}

static const lf_region *find_id(const lf_regions *regions, int64_t id, int likely)
{
    for (int i = 0; i < regions->count; i++)
        if (regions->items[(likely + i) % regions->count].id == id)
            return &regions->items[(likely + i) % regions->count];
    return NULL;
}

// Of its own track, or a new one nearby.
static const lf_region *find_return(const moments *self, const moment *own,
                                    const lf_regions *regions)
{
    const lf_rect near = lf_rect_grow(own->last, 4 * lf_near_distance(own->last));
    for (int i = 0; i < regions->count; i++) {
        const lf_region *region = &regions->items[i];
        if (lf_region_is_seen(region) && region->label == own->label &&
            (region->id == own->id ||
             (is_mostly_within(region->bounds, near) && !find_id(&self->seen, region->id, i))))
            return region;
    }
    return NULL;
}

static bool follow_loss(moments *self, moment *own, const lf_result *result, lf_error *error)
{
    const lf_region *back = find_return(self, own, &result->entry->regions),
                    *held = find_id(&result->entry->regions, own->id, 0);
    const double now = result->entry->frame.time;
    if (back) {
        own->kind = MOMENT_GAP;
        own->end = now;
        own->box = lf_rect_union(own->box, back->bounds);
        own->doubt = own->is_held ? held_gap_doubt : uncovered_gap_doubt;
        close_moment(self, own, true);
    } else if (held) {
        own->last = held->bounds;
        own->box = lf_rect_union(own->box, held->bounds);
    } else if (own->is_held) {
        // This is the first frame that may show it.
        own->is_held = false;
        own->end = now + covered_loss;
        return take_picture(self, own, result, error);
    } else if (now > own->start + longest_gap) {
        close_moment(self, own, own->doubt > 0);
    }
    return true;
}

static bool note_losses(moments *self, const lf_result *result, lf_error *error)
{
    const lf_rect middle = lf_rect_grow(result->timeline->picture, -2);
    bool ok = true;
    for (int i = 0; ok && i < self->seen.count; i++) {
        const lf_region *old = &self->seen.items[i],
                        *now = find_id(&result->entry->regions, old->id, i);
        if (now && lf_region_is_seen(now))
            continue;
        moment *own = open_moment(
            self,
            (moment){MOMENT_LOST, old->label, result->entry->frame.time, .box = old->bounds,
                     .doubt = lf_rect_encloses(middle, old->bounds) ? loss_doubt : 0,
                     .last = old->bounds, .id = old->id, .is_held = true},
            &ok, error);
        ok = ok && (!own || !now || take_picture(self, own, result, error));
    }
    return ok;
}

// For a thing that was pointed at, and may have been lost.
static bool note_doubt(moments *self, const lf_result *result, const lf_region *region,
                       lf_error *error)
{
    const lf_timed_frame *frame = &result->entry->frame;
    bool ok = true;
    moment *own = self->open.items, *const end = own + self->open.count;
    while (own < end && !(own->kind == MOMENT_DOUBT && own->id == region->variant))
        own++;
    if (own == end) {
        own = open_moment(self,
                          (moment){MOMENT_DOUBT, region->label, frame->time, .box = region->bounds,
                                   .doubt = tracker_doubt, .last = region->bounds,
                                   .id = region->variant},
                          &ok, error);
        if (!own || !take_picture(self, own, result, error))
            return !own && ok;
    }
    own->end = lf_frame_end(frame);
    own->box = lf_rect_union(own->box, region->bounds);
    return true;
}

// The thing may well be in the next scene too, where nothing follows it.
static bool note_cut(moments *self, const lf_result *result, const lf_break *ended, lf_error *error)
{
    const lf_timed_frame *frame = &result->entry->frame;
    const lf_rect picture = result->timeline->picture;
    bool ok = true;
    moment *own = open_moment(self,
                              (moment){MOMENT_CUT, ended->label, frame->time, lf_frame_end(frame),
                                       picture, cut_doubt, .last = picture},
                              &ok, error);
    return own ? take_picture(self, own, result, error) : ok;
}

// A track that gets a new id is not lost, and neither is one that a cut ends.
static void note_break(moments *self, const lf_break *ended)
{
    for (int i = self->seen.count - 1; i >= 0; i--) {
        lf_region *region = &self->seen.items[i];
        if (region->id == ended->id && !(region->id = ended->successor))
            *region = self->seen.items[--self->seen.count];
    }
    for (int i = self->open.count - 1; i >= 0; i--) {
        moment *own = &self->open.items[i];
        if (own->kind == MOMENT_LOST && own->id == ended->id && !(own->id = ended->successor))
            close_moment(self, own, false);
    }
}

bool moments_add(moments *self, const lf_result *result, lf_error *error)
{
    const lf_label *labels = result->timeline->labels.items;
    bool ok = true;
    for (int i = 0; ok && i < result->entry->breaks.count; i++) {
        const lf_break *ended = &result->entry->breaks.items[i];
        note_break(self, ended);
        ok = !labels[ended->label].is_pointed_at || ended->successor ||
             note_cut(self, result, ended, error);
    }
    ok = ok && note_losses(self, result, error);
    for (int i = 0; ok && i < result->entry->regions.count; i++)
        ok = !result->entry->regions.items[i].is_doubted ||
             note_doubt(self, result, &result->entry->regions.items[i], error);
    for (int i = self->open.count - 1; ok && i >= 0; i--) {
        moment *own = &self->open.items[i];
        if (own->kind == MOMENT_LOST)
            ok = follow_loss(self, own, result, error);
        else if (result->entry->frame.time > own->end + longest_pause)
            close_moment(self, own, true);
    }
    for (int i = 0; ok && i < result->entry->misses.count; i++)
        ok = note_miss(self, result, &result->entry->misses.items[i], error);
    self->seen.count = 0;
    for (int i = 0; ok && self->watches_tracks && i < result->entry->regions.count; i++) {
        const lf_region *region = &result->entry->regions.items[i];
        // Text comes and goes all the time, and a thing that was pointed at has its own doubts.
        if (lf_region_is_seen(region) && region->label < self->sought_labels &&
            !lf_label_is_read(&labels[region->label]) && !labels[region->label].is_pointed_at)
            ok = lf_list_push(&self->seen, *region, error);
    }
    return ok;
}

void moments_end(moments *self)
{
    while (self->open.count > 0)
        close_moment(self, self->open.items,
                     self->open.items->doubt > 0 && !self->open.items->is_held);
}

void moments_free(moments *self)
{
    for (int i = 0; i < self->open.count; i++)
        snapshot_free(&self->open.items[i].picture);
    for (int i = 0; i < FFMIN(self->count, LISTED_MOMENTS); i++)
        snapshot_free(&self->listed[i].picture);
    free(self->open.items);
    free(self->seen.items);
}

// What is nearly matched is not quite that size either.
lf_rect moment_cover(const moment *own)
{
    return lf_rect_grow(own->box, 2);
}

moment_text describe_moment(const moment *own)
{
    moment_text text;
    // Rounded up, it could seem to have reached the limit.
    if (own->kind == MOMENT_NEAR_MISS)
        snprintf(text.what, sizeof text.what, "scores %.2f%s%s",
                 floor(own->best.region.score * 100) / 100, own->best.has_method ? " by " : "",
                 own->best.has_method ? lf_method_name(own->best.method) : "");
    else
        snprintf(text.what, sizeof text.what, "%s",
                 own->kind == MOMENT_DOUBT ? "may be lost; a second --track there corrects it"
                 : own->kind == MOMENT_CUT
                     ? "ends at a scene cut; a second --track goes on after it"
                 : own->kind == MOMENT_LOST ? "is lost in mid-picture"
                 : own->is_held             ? "is lost for a moment, and its box held"
                                            : "is lost, and comes back");
    const lf_rect box = moment_cover(own);
    snprintf(text.box, sizeof text.box, "--box %d,%d,%d,%d@%.3f-%.3f", box.x, box.y, box.w, box.h,
             fmax(own->start, 0), own->end);
    return text;
}
