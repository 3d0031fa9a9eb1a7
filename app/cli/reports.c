#include "cli/reports.h"

#include "cli/records.h"

// A frame without pixels stands for the header.
static bool write_region(reports *self, const lf_timed_frame *frame, const lf_region *region,
                         lf_error *error)
{
    const field fields[] = {
        {"frame", FIELD_WHOLE, (double)frame->index, NULL},
        {"time", FIELD_REAL, frame->time, NULL},
        {"template", FIELD_TEXT, 0,
         frame->pixels ? lf_detectors_label(self->labels, region->label) : NULL},
        {"x", FIELD_WHOLE, region->bounds.x, NULL},
        {"y", FIELD_WHOLE, region->bounds.y, NULL},
        {"w", FIELD_WHOLE, region->bounds.w, NULL},
        {"h", FIELD_WHOLE, region->bounds.h, NULL},
        {"score", FIELD_REAL, region->score, NULL},
        {"scale", FIELD_REAL, region->scale, NULL},
        {"state", FIELD_TEXT, 0, lf_state_name(region->state)},
        {"id", FIELD_WHOLE, (double)region->id, NULL},
        {0},
    };
    return frame->pixels ? write_record(&self->hits, fields, error)
                         : write_header(&self->hits, fields, error);
}

static bool write_interval(reports *self, int label, lf_error *error)
{
    interval *span = &self->seen[FFMAX(label, 0)];
    const field fields[] = {
        {"template", FIELD_TEXT, 0, label < 0 ? NULL : lf_detectors_label(self->labels, label)},
        {"start", FIELD_REAL, span->start, NULL},
        {"end", FIELD_REAL, span->end, NULL},
        {"first_frame", FIELD_WHOLE, (double)span->first_frame, NULL},
        {"last_frame", FIELD_WHOLE, (double)span->last_frame, NULL},
        {"best_score", FIELD_REAL, span->best_score, NULL},
        {0},
    };
    span->open = false;
    return label < 0 ? write_header(&self->intervals, fields, error)
                     : write_record(&self->intervals, fields, error);
}

// Writes the intervals that nothing at this time or later can continue.
static bool close_intervals(reports *self, double time, lf_error *error)
{
    for (int i = 0; i < LF_MAX_LABELS; i++) {
        const interval *span = &self->seen[i];
        // A frame lasts until the next one, whatever its own duration says.
        const bool has_gap = isinf(time) || span->last_frame < self->frames - 1;
        if (span->open && !has_gap)
            self->seen[i].end = time;
        if (span->open && time > span->end + self->given->tracking.hold + 1e-6 &&
            !write_interval(self, i, error))
            return false;
    }
    return true;
}

static void extend_interval(interval *span, const lf_timed_frame *frame, double from, double score)
{
    if (!span->open)
        *span =
            (interval){.open = true, .start = fmax(frame->time, from), .first_frame = frame->index};
    span->end = lf_frame_end(frame);
    span->last_frame = frame->index;
    span->best_score = fmax(span->best_score, score);
}

bool reports_open(reports *self, const options *given, const lf_detectors *labels, lf_error *error)
{
    *self = (reports){.given = given, .labels = labels};
    const lf_output_mode mode = given->sink.mode;
    return (!given->hits_path ||
            (lf_output_open(&self->hits, given->hits_path, mode, error) &&
             write_region(self, &(lf_timed_frame){0}, &(lf_region){0}, error))) &&
           (!given->intervals_path ||
            (lf_output_open(&self->intervals, given->intervals_path, mode, error) &&
             write_interval(self, -1, error)));
}

bool reports_add(reports *self, const lf_result *result, lf_error *error)
{
    if (self->intervals.stream && !close_intervals(self, result->frame.time, error))
        return false;
    self->frames++;
    for (int i = 0; i < result->regions->count; i++) {
        const lf_region *region = &result->regions->items[i];
        self->seen_regions += lf_region_is_seen(region);
        if (lf_region_is_seen(region))
            extend_interval(&self->seen[region->label], &result->frame, self->given->source.start,
                            region->score);
        if (self->hits.stream && region->is_marked &&
            !write_region(self, &result->frame, region, error))
            return false;
    }
    return true;
}

bool reports_close(reports *self, lf_output_outcome outcome, lf_error *error)
{
    bool ok = outcome == LF_OUTPUT_DISCARD || !self->intervals.stream ||
              close_intervals(self, INFINITY, error);
    ok &= lf_output_close(&self->intervals, ok ? outcome : LF_OUTPUT_DISCARD, error);
    ok &= lf_output_close(&self->hits, ok ? outcome : LF_OUTPUT_DISCARD, error);
    return ok;
}
