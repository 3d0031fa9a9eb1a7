#include "report/appearances.h"

// A picture is taken again when the thing is seen this much better, as it is after fading in.
static const double better_score = 0.05;

// Ends those that nothing in this frame or later can continue.
static bool end_before(appearances *self, int64_t frame, double time, lf_error *error)
{
    for (int label = 0; label < LF_MAX_LABELS; label++) {
        appearance *own = &self->open[label];
        if (!self->is_open[label])
            continue;
        // A frame lasts until the next one, whatever its own duration says.
        if (own->last_frame == frame - 1)
            own->end = time;
        if (time <= own->end + self->bridge + 1e-6)
            continue;
        if (!lf_list_push(&self->ended, *own, error))
            return false;
        self->is_open[label] = false;
    }
    return true;
}

static bool extend(appearances *self, const lf_result *result, const lf_region *region,
                   lf_error *error)
{
    const lf_timed_frame *frame = &result->entry->frame;
    appearance *own = &self->open[region->label];
    if (!self->is_open[region->label]) {
        const bool is_pictured =
            self->takes_pictures && self->pictures < PICTURED_APPEARANCES &&
            (self->may_picture_text || !result->timeline->labels.items[region->label].has_text);
        *own =
            (appearance){region->label, fmax(frame->time, self->from), .first_frame = frame->index,
                         .pictured_score = is_pictured ? -INFINITY : INFINITY};
        self->is_open[region->label] = true;
        self->pictures += is_pictured;
    }
    own->end = lf_frame_end(frame);
    own->last_frame = frame->index;
    own->best_score = fmax(own->best_score, region->score);
    if (region->score < own->pictured_score + better_score)
        return true;
    own->pictured_score = region->score;
    return snapshot_take(&own->picture, result, region->bounds, error);
}

bool appearances_add(appearances *self, const lf_result *result, lf_error *error)
{
    bool ok = end_before(self, result->entry->frame.index, result->entry->frame.time, error);
    for (int i = 0; ok && i < result->entry->regions.count; i++)
        ok = !lf_region_is_seen(&result->entry->regions.items[i]) ||
             extend(self, result, &result->entry->regions.items[i], error);
    return ok;
}

bool appearances_end(appearances *self, lf_error *error)
{
    return end_before(self, INT64_MAX, INFINITY, error);
}

static int by_start(const void *first, const void *second)
{
    const appearance *a = first, *b = second;
    return a->start != b->start ? FFDIFFSIGN(a->start, b->start) : a->label - b->label;
}

void appearances_sort(appearances *self)
{
    if (self->ended.count > 1)
        qsort(self->ended.items, (size_t)self->ended.count, sizeof(appearance), by_start);
}

void appearances_free(appearances *self)
{
    for (int label = 0; label < LF_MAX_LABELS; label++)
        if (self->is_open[label])
            snapshot_free(&self->open[label].picture);
    for (int i = 0; i < self->ended.count; i++)
        snapshot_free(&self->ended.items[i].picture);
    free(self->ended.items);
}
