#include "detect/box_detector.h"

#include "detect/key_frames.h"

// In seconds: what is lost in writing a time with six decimals, as --hits does; with three, as
// people do; and with two, as spreadsheets do.
static const double exact = 0.6e-6, typed = 0.5e-3, rounded = 5.1e-3;

typedef LF_LIST(const lf_box *) box_list;

typedef struct {
    const lf_boxes *boxes;
    lf_rect picture;
    lf_notifier notifier;
    box_list numbered; // by frame, with or without a time
    box_list both;     // those of them that have a time, and so by time too
    box_list timed;    // without a frame, by time
    box_list spans;
    lf_key_pairs keys;
    bool needs_count; // something goes by frame numbers alone
    int64_t last_given_id;
    int64_t offset;    // from the run's frame numbers to the file's
    double first_time; // of the run
    bool *used;        // for each box
    box_list current;
} detector;

static int count_labels(const lf_detection_options *options)
{
    // A file without lines still means that filters go by boxes.
    return options->boxes ? FFMAX(options->boxes->names.count, 1) : 0;
}

static const char *label(const lf_detection_options *options, int index)
{
    return options->boxes->names.count ? options->boxes->names.items[index] : "";
}

static unsigned shapes(const lf_detection_options *options)
{
    unsigned all = 0;
    for (int i = 0; i < options->boxes->items.count; i++) {
        const lf_box *box = &options->boxes->items.items[i];
        // Between two key frames with corners there may be plain boxes.
        all |= 1u << lf_shape_of(&box->region) | (unsigned)box->is_key << LF_BOX;
    }
    return all;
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

static bool add_box(detector *self, const lf_box *box, lf_error *error)
{
    if (!box->is_key && lf_rect_area(lf_rect_intersect(box->region.bounds, self->picture)) == 0)
        return lf_fail(error, "%s: the box lies outside the %dx%d picture",
                       lf_box_origin_of(self->boxes, box).text, self->picture.w, self->picture.h);
    self->needs_count |= box->frame >= 0 && (isnan(box->time) || box->is_key);
    box_list *list = box->frame >= 0       ? &self->numbered
                     : lf_box_is_span(box) ? &self->spans
                                           : &self->timed;
    return lf_list_push(list, box, error);
}

// A line that was copied and changed in only one of the two would go to the wrong frame.
static bool list_those_with_both(detector *self, lf_error *error)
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
                           lf_box_origin_of(self->boxes, box).text, box->frame, box->time,
                           before->line, before->frame, before->time);
        if (!lf_list_push(&self->both, box, error))
            return false;
        before = box;
    }
    return true;
}

static void destroy(void *context)
{
    detector *self = context;
    void *const blocks[] = {
        self->numbered.items, self->both.items,    self->timed.items, self->spans.items,
        self->keys.items,     self->current.items, self->used,        self};
    for (int i = 0; i < LF_COUNT(blocks); i++)
        free(blocks[i]);
}

static void *create(const lf_detector_setup *setup, lf_error *error)
{
    const lf_boxes *boxes = setup->options->boxes;
    detector *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (detector){.boxes = boxes,
                       .picture = lf_format_bounds(setup->format),
                       .notifier = setup->notifier,
                       .last_given_id = lf_boxes_last_given_id(boxes),
                       .first_time = INFINITY,
                       .used = lf_alloc((size_t)boxes->items.count, sizeof(bool), error)};
    bool ok = self->used != NULL;
    for (int i = 0; ok && i < boxes->items.count; i++)
        ok = add_box(self, &boxes->items.items[i], error);
    sort(&self->numbered, by_frame_or_time);
    sort(&self->timed, by_frame_or_time);
    if (ok && list_those_with_both(self, error) &&
        lf_pair_keys(boxes, &self->keys, setup->notifier, error))
        return self;
    destroy(self);
    return NULL;
}

// The frame's number as the file counts, or -1. A line with exactly the frame's time tells it, so
// that a file also serves a run that starts later than the one that wrote it.
static int64_t number_in_file(detector *self, const lf_timed_frame *frame)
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
                lf_box_origin_of(self->boxes, box).text, box->frame, frame->index);
    }
    return box->frame;
}

static void note_mismatch(const detector *self, const lf_box *box, const lf_timed_frame *frame,
                          lf_shortfall *shortfall)
{
    lf_shortfall_set(shortfall, frame, "boxes may be in the wrong frames",
                     "use the input and the --start that the file is for, or remove its frames or "
                     "its times",
                     "is at %.3f s, but %s has frame %" PRId64 " at %.3f s", frame->time,
                     lf_box_origin_of(self->boxes, box).text, box->frame, box->time);
}

static bool take_numbered(detector *self, const lf_timed_frame *frame, int64_t number,
                          lf_shortfall *shortfall, lf_error *error)
{
    if (number < 0 && self->needs_count)
        lf_shortfall_set(shortfall, frame, "boxes may be missing",
                         "play from the start, or give the boxes times",
                         "has no number after a seek, and %s goes by numbers", self->boxes->path);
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
static bool take_timed(detector *self, const lf_timed_frame *frame, lf_error *error)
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

static bool report(detector *self, const lf_box *box, lf_region region, lf_regions *regions,
                   lf_error *error)
{
    const ptrdiff_t index = box - self->boxes->items.items;
    self->used[index] = true;
    region.id = region.id ? region.id : self->last_given_id + index + 1;
    region.is_marked = true;
    return lf_rect_area(lf_rect_intersect(region.bounds, self->picture)) == 0 ||
           lf_list_push(regions, region, error);
}

static bool detect(void *context, const lf_detect_request *request, lf_detections *found,
                   lf_error *error)
{
    detector *self = context;
    const lf_timed_frame *frame = &request->frame;
    self->first_time = fmin(self->first_time, frame->time);
    self->current.count = 0;
    const int64_t number = number_in_file(self, frame);
    bool ok = take_numbered(self, frame, number, &found->shortfall, error) &&
              take_timed(self, frame, error);
    sort(&self->current, as_given);
    for (int i = 0; ok && i < self->current.count; i++)
        ok = report(self, self->current.items[i], self->current.items[i]->region, &found->fixed,
                    error);
    for (int i = 0; ok && i < self->keys.count; i++) {
        const lf_key_pair *pair = &self->keys.items[i];
        const bool between = pair->by_frame
                                 ? number > pair->from->frame && number < pair->to->frame
                                 : frame->time - typed > pair->from->time &&
                                       frame->time + frame->duration - typed <= pair->to->time;
        if (between)
            ok = report(self, pair->to,
                        lf_interpolate_keys(pair, pair->by_frame ? (double)number : frame->time),
                        &found->fixed, error);
    }
    return ok;
}

static void conclude(const void *context, lf_notifier notifier)
{
    const detector *self = context;
    const lf_box *first = NULL;
    int count = 0;
    for (int i = 0; i < self->boxes->items.count; i++) {
        const lf_box *box = &self->boxes->items.items[i];
        if (!self->used[i] && !box->line)
            lf_warn(notifier, "no frame was within the times of %s",
                    lf_box_origin_of(self->boxes, box).text);
        else if (!self->used[i] && count++ == 0)
            first = box;
    }
    if (first)
        lf_warn(notifier, "%d of the boxes in %s %s for no frame of this run, first on line %d",
                count, self->boxes->path, count == 1 ? "is" : "are", first->line);
}

const lf_detector_kind lf_box_detector = {.count_labels = count_labels,
                                          .label = label,
                                          .shapes = shapes,
                                          .create = create,
                                          .destroy = destroy,
                                          .detect = detect,
                                          .id_series = LF_BOX_SERIES,
                                          .conclude = conclude};
