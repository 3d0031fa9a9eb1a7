#include "timeline/box_schedule.h"

// In seconds: what is lost in writing a time with six decimals, as --hits does; with three, as
// people do; and with two, as spreadsheets do.
static const double exact = 0.6e-6, typed = 0.5e-3, rounded = 5.1e-3;

typedef LF_LIST(const lf_box *) box_list;

// Two key frames of one id with none between them.
typedef struct {
    const lf_box *from, *to;
    bool by_frame; // or else by time
} key_pair;

typedef LF_LIST(key_pair) key_pairs;

struct lf_box_schedule {
    lf_boxes boxes;
    unsigned shapes; // see lf_label
    lf_rect picture;
    lf_notifier notifier;
    box_list numbered; // by frame, with or without a time
    box_list both;     // those of them that have a time, and so by time too
    box_list timed;    // without a frame, by time
    box_list spans;
    key_pairs keys;
    bool needs_count; // something goes by frame numbers alone
    int64_t last_given_id;
    int64_t offset;    // from the run's frame numbers to the file's
    double first_time; // of the run
    bool *used;        // for each box
    box_list current;
};

static double position_of(const lf_box *key, bool by_frame)
{
    return by_frame ? (double)key->frame : key->time;
}

static int by_id(const void *first, const void *second)
{
    const key_pair *a = first, *b = second;
    return FFDIFFSIGN(a->from->region.id, b->from->region.id);
}

static int by_position(const void *first, const void *second)
{
    const key_pair *a = first, *b = second;
    const int order =
        FFDIFFSIGN(position_of(a->from, a->by_frame), position_of(b->from, b->by_frame));
    return order ? order : a->from->line - b->from->line;
}

// `keys` all have the same id, and no `to` yet.
static bool pair_instance(const lf_boxes *boxes, key_pair *keys, int count, key_pairs *pairs,
                          lf_error *error)
{
    const lf_box *unnumbered = NULL, *untimed = NULL;
    for (int i = 0; i < count; i++) {
        unnumbered = keys[i].from->frame < 0 ? keys[i].from : unnumbered;
        untimed = isnan(keys[i].from->time) ? keys[i].from : untimed;
    }
    if (unnumbered && untimed)
        return lf_fail(error,
                       "%s: this key frame has only a time, and that on line %d only a frame; give "
                       "the keys of one id the same",
                       lf_box_origin_of(boxes, unnumbered).text, untimed->line);
    for (int i = 0; i < count; i++)
        keys[i].by_frame = !unnumbered;
    qsort(keys, (size_t)count, sizeof *keys, by_position);
    for (int i = 1; i < count; i++) {
        const key_pair pair = {keys[i - 1].from, keys[i].from, !unnumbered};
        if (position_of(pair.from, pair.by_frame) == position_of(pair.to, pair.by_frame))
            return lf_fail(error, "%s: line %d is a key frame of the same id at the same %s",
                           lf_box_origin_of(boxes, pair.to).text, pair.from->line,
                           pair.by_frame ? "frame" : "time");
        if (!lf_list_push(pairs, pair, error))
            return false;
    }
    return true;
}

// Fails for keys of one id that cannot be put in order, and warns of a key that is alone.
static bool pair_keys(const lf_boxes *boxes, key_pairs *pairs, lf_notifier notifier,
                      lf_error *error)
{
    key_pairs keys = {0};
    bool ok = true;
    for (int i = 0; ok && i < boxes->items.count; i++)
        ok = !boxes->items.items[i].is_key ||
             lf_list_push(&keys, (key_pair){.from = &boxes->items.items[i]}, error);
    if (keys.count > 1)
        qsort(keys.items, (size_t)keys.count, sizeof *keys.items, by_id);
    for (int first = 0, end = 0; ok && first < keys.count; first = end) {
        while (end < keys.count && by_id(&keys.items[first], &keys.items[end]) == 0)
            end++;
        if (end - first == 1)
            lf_warn(notifier, "%s is the only key frame of its id, so it covers one frame",
                    lf_box_origin_of(boxes, keys.items[first].from).text);
        ok = pair_instance(boxes, &keys.items[first], end - first, pairs, error);
    }
    free(keys.items);
    return ok;
}

// `outwards` is -1 for a left or top edge, and 1 for the others.
static int edge_between(int from, int to, double share, int outwards)
{
    return outwards * (int)ceil(outwards * (from + (to - from) * share) - 1e-6);
}

// `position` is a frame or a time, as the pair has it.
static lf_region interpolate_keys(const key_pair *pair, double position)
{
    const double start = position_of(pair->from, pair->by_frame),
                 share = (position - start) / (position_of(pair->to, pair->by_frame) - start);
    const lf_rect a = pair->from->region.bounds, b = pair->to->region.bounds;
    const int left = edge_between(a.x, b.x, share, -1), top = edge_between(a.y, b.y, share, -1);
    lf_region region = pair->from->region;
    region.bounds = (lf_rect){left, top, edge_between(a.x + a.w, b.x + b.w, share, 1) - left,
                              edge_between(a.y + a.h, b.y + b.h, share, 1) - top};
    region.has_corners = false;
    region.is_ellipse &= pair->to->region.is_ellipse;
    region.is_spared &= pair->to->region.is_spared;
    if (!pair->from->region.has_corners || !pair->to->region.has_corners)
        return region;
    lf_quad corners;
    for (int i = 0; i < 4; i++)
        corners.corners[i] = lf_between(pair->from->region.corners.corners[i],
                                        pair->to->region.corners.corners[i], share);
    // Halfway through a half turn, nothing would be left.
    if (lf_quad_is_convex(&corners) &&
        2 * lf_quad_area(&corners) >= fmin(lf_quad_area(&pair->from->region.corners),
                                           lf_quad_area(&pair->to->region.corners)))
        lf_region_set_corners(&region, corners);
    return region;
}

static int as_given(const void *first, const void *second)
{
    return FFDIFFSIGN(*(const lf_box *const *)first, *(const lf_box *const *)second);
}

static int by_frame_or_time(const void *first, const void *second)
{
    const lf_box *a = *(const lf_box *const *)first, *b = *(const lf_box *const *)second;
    const int order = a->frame >= 0 ? FFDIFFSIGN(a->frame, b->frame) : FFDIFFSIGN(a->time, b->time);
    return order ? order : as_given(first, second);
}

static void sort(box_list *list, int (*order)(const void *, const void *))
{
    if (list->count > 1)
        qsort(list->items, (size_t)list->count, sizeof(const lf_box *), order);
}

// The index of the first box that is not before that frame, or that time.
static int first_from(const box_list *list, bool by_frame, double position)
{
    int low = 0, high = list->count;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        const lf_box *box = list->items[middle];
        if ((by_frame ? (double)box->frame : box->time) < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool add_box(lf_box_schedule *self, const lf_box *box, lf_error *error)
{
    if (!box->is_key && lf_rect_area(lf_rect_intersect(box->region.bounds, self->picture)) == 0)
        return lf_fail(error, "%s: the box lies outside the %dx%d picture",
                       lf_box_origin_of(&self->boxes, box).text, self->picture.w, self->picture.h);
    // Between two key frames with corners there may be plain boxes.
    self->shapes |= 1u << lf_shape_of(&box->region) | (unsigned)box->is_key << LF_BOX;
    self->needs_count |= box->frame >= 0 && (isnan(box->time) || box->is_key);
    box_list *list = box->frame >= 0       ? &self->numbered
                     : lf_box_is_span(box) ? &self->spans
                                           : &self->timed;
    return lf_list_push(list, box, error);
}

// A line that was copied and changed in only one of the two would go to the wrong frame.
static bool list_those_with_both(lf_box_schedule *self, lf_error *error)
{
    const lf_box *before = NULL;
    for (int i = 0; i < self->numbered.count; i++) {
        const lf_box *box = self->numbered.items[i];
        if (isnan(box->time))
            continue;
        if (before && (box->frame == before->frame ? fabs(box->time - before->time) > rounded
                                                   : box->time <= before->time))
            return lf_fail(error,
                           "%s: frame %" PRId64 " at %g s does not fit line %d, with frame %" PRId64
                           " at %g s; correct one of them, or leave its time empty",
                           lf_box_origin_of(&self->boxes, box).text, box->frame, box->time,
                           before->line, before->frame, before->time);
        if (!lf_list_push(&self->both, box, error))
            return false;
        before = box;
    }
    return true;
}

void lf_box_schedule_destroy(lf_box_schedule **schedule)
{
    lf_box_schedule *self = *schedule;
    if (!self)
        return;
    *schedule = NULL;
    lf_boxes_free(&self->boxes);
    void *const blocks[] = {
        self->numbered.items, self->both.items,    self->timed.items, self->spans.items,
        self->keys.items,     self->current.items, self->used,        self};
    for (int i = 0; i < LF_COUNT(blocks); i++)
        free(blocks[i]);
}

lf_box_schedule *lf_box_schedule_create(const lf_boxes *boxes, lf_rect picture,
                                        lf_notifier notifier, lf_error *error)
{
    lf_box_schedule *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (lf_box_schedule){.picture = picture,
                              .notifier = notifier,
                              .last_given_id = lf_boxes_last_given_id(boxes),
                              .first_time = INFINITY,
                              .used = lf_alloc((size_t)boxes->items.count, sizeof(bool), error)};
    bool ok = self->used && lf_boxes_copy(&self->boxes, boxes, error);
    for (int i = 0; ok && i < boxes->items.count; i++)
        ok = add_box(self, &self->boxes.items.items[i], error);
    sort(&self->numbered, by_frame_or_time);
    sort(&self->timed, by_frame_or_time);
    if (ok && list_those_with_both(self, error) &&
        pair_keys(&self->boxes, &self->keys, notifier, error))
        return self;
    lf_box_schedule_destroy(&self);
    return NULL;
}

bool lf_box_schedule_list_labels(const lf_box_schedule *schedule, lf_labels *labels,
                                 lf_error *error)
{
    lf_label label = {.shapes = schedule->shapes, .id_series = labels->count ? LF_BOX_SERIES : 0};
    bool ok = true;
    for (int i = 0; ok && i < schedule->boxes.names.count; i++) {
        label.name = schedule->boxes.names.items[i];
        ok = lf_list_push(labels, label, error);
    }
    return ok;
}

// The frame's number as the file counts, or -1. A line with exactly the frame's time tells it, so
// that a file also serves a run that starts later than the one that wrote it.
static int64_t number_in_file(lf_box_schedule *self, const lf_timed_frame *frame)
{
    const int index = first_from(&self->both, false, frame->time - exact);
    const lf_box *box = index < self->both.count ? self->both.items[index] : NULL;
    if (!box || box->time > frame->time + exact)
        return frame->index < 0 ? -1 : frame->index + self->offset;
    if (frame->index >= 0 && self->offset != box->frame - frame->index) {
        self->offset = box->frame - frame->index;
        lf_warn(self->notifier,
                "%s calls frame %" PRId64 " what is frame %" PRId64
                " of this run; going by its time, and counting on from there",
                lf_box_origin_of(&self->boxes, box).text, box->frame, frame->index);
    }
    return box->frame;
}

static void note_mismatch(const lf_box_schedule *self, const lf_box *box,
                          const lf_timed_frame *frame, lf_shortfall *shortfall)
{
    lf_shortfall_set(
        shortfall, frame, "boxes may be in the wrong frames",
        "use the input and the {{start}} that the file is for, or remove its frames or "
        "its times",
        "is at %.3f s, but %s has frame %" PRId64 " at %.3f s", frame->time,
        lf_box_origin_of(&self->boxes, box).text, box->frame, box->time);
}

static bool take_numbered(lf_box_schedule *self, const lf_timed_frame *frame, int64_t number,
                          lf_shortfall *shortfall, lf_error *error)
{
    if (number < 0 && self->needs_count)
        lf_shortfall_set(shortfall, frame, "boxes may be missing",
                         "play from the start, or give the boxes times",
                         "has no number after a seek, and %s goes by numbers", self->boxes.path);
    for (int i = first_from(&self->both, false, frame->time - rounded);
         i < self->both.count && self->both.items[i]->time <= frame->time + rounded; i++) {
        const lf_box *box = self->both.items[i];
        if (number < 0 || (double)llabs(box->frame - number) * frame->duration > 2 * rounded)
            note_mismatch(self, box, frame, shortfall);
    }
    for (int i = first_from(&self->numbered, true, (double)number);
         i < self->numbered.count && self->numbered.items[i]->frame == number; i++) {
        const lf_box *box = self->numbered.items[i];
        if (box->time < self->first_time - rounded)
            continue;
        if (fabs(box->time - frame->time) > rounded)
            note_mismatch(self, box, frame, shortfall);
        if (!lf_list_push(&self->current, box, error))
            return false;
    }
    return true;
}

// A time stands for the frame that is then on screen.
static bool take_timed(lf_box_schedule *self, const lf_timed_frame *frame, lf_error *error)
{
    const double from = frame->time - typed, until = frame->time + frame->duration - typed;
    bool ok = true;
    for (int i = first_from(&self->timed, false, from);
         ok && i < self->timed.count && self->timed.items[i]->time < until; i++)
        ok = lf_list_push(&self->current, self->timed.items[i], error);
    for (int i = 0; ok && i < self->spans.count; i++) {
        const lf_box *span = self->spans.items[i];
        if (span->time < until && span->end > frame->time + typed)
            ok = lf_list_push(&self->current, span, error);
    }
    return ok;
}

static bool place(lf_box_schedule *self, const lf_box *box, lf_region region,
                  const lf_labels *labels, lf_regions *regions, lf_error *error)
{
    const ptrdiff_t index = box - self->boxes.items.items;
    self->used[index] = true;
    region.label += labels->count - self->boxes.names.count;
    region.id = labels->items[region.label].id_series * LF_IDS_IN_SERIES +
                (region.id ? region.id : self->last_given_id + index + 1);
    return lf_rect_area(lf_rect_intersect(region.bounds, self->picture)) == 0 ||
           lf_list_push(regions, region, error);
}

bool lf_box_schedule_place(lf_box_schedule *schedule, const lf_labels *labels,
                           lf_timeline_entry *entry, lf_error *error)
{
    lf_box_schedule *self = schedule;
    const lf_timed_frame *frame = &entry->frame;
    lf_shortfall shortfall = {0};
    self->first_time = fmin(self->first_time, frame->time);
    self->current.count = 0;
    const int64_t number = number_in_file(self, frame);
    bool ok = take_numbered(self, frame, number, &shortfall, error) &&
              lf_entry_add_shortfall(entry, &shortfall, error) && take_timed(self, frame, error);
    sort(&self->current, as_given);
    for (int i = 0; ok && i < self->current.count; i++)
        ok = place(self, self->current.items[i], self->current.items[i]->region, labels,
                   &entry->regions, error);
    for (int i = 0; ok && i < self->keys.count; i++) {
        const key_pair *pair = &self->keys.items[i];
        const bool between = pair->by_frame
                                 ? number > pair->from->frame && number < pair->to->frame
                                 : frame->time - typed > pair->from->time &&
                                       frame->time + frame->duration - typed <= pair->to->time;
        if (between)
            ok = place(self, pair->to,
                       interpolate_keys(pair, pair->by_frame ? (double)number : frame->time),
                       labels, &entry->regions, error);
    }
    return ok;
}

void lf_box_schedule_conclude(const lf_box_schedule *schedule, lf_notifier notifier)
{
    const lf_box_schedule *self = schedule;
    const lf_box *first = NULL;
    int count = 0;
    for (int i = 0; i < self->boxes.items.count; i++) {
        const lf_box *box = &self->boxes.items.items[i];
        if (!self->used[i] && !box->line)
            lf_warn(notifier, "no frame was within the times of %s",
                    lf_box_origin_of(&self->boxes, box).text);
        else if (!self->used[i] && count++ == 0)
            first = box;
    }
    if (first)
        lf_warn(notifier, "%d of the boxes in %s %s for no frame of this run, first on line %d",
                count, self->boxes.path, count == 1 ? "is" : "are", first->line);
}
