#include "cli/reports.h"

#include "cli/records.h"

#include <libavutil/avstring.h>

static bool write_box(reports *self, const lf_frame_result *frame, const lf_box *box,
                      lf_error *error)
{
    static const char *const states[] = {"found", "kept", "held", "lead"};
    const field fields[] = {
        {"frame", FIELD_WHOLE, (double)frame->index, NULL},
        {"time", FIELD_REAL, frame->time, NULL},
        {"template", FIELD_TEXT, 0,
         frame->boxes ? self->templates->items[box->template_index].name : NULL},
        {"x", FIELD_WHOLE, box->rect.x, NULL},
        {"y", FIELD_WHOLE, box->rect.y, NULL},
        {"w", FIELD_WHOLE, box->rect.w, NULL},
        {"h", FIELD_WHOLE, box->rect.h, NULL},
        {"score", FIELD_REAL, box->score, NULL},
        {"scale", FIELD_REAL, box->scale, NULL},
        {"state", FIELD_TEXT, 0, states[box->state]},
        {"id", FIELD_WHOLE, (double)box->id, NULL},
        {0},
    };
    return frame->boxes ? write_record(&self->hits, fields, error)
                        : write_header(&self->hits, fields, error);
}

static bool write_interval(reports *self, int template_index, lf_error *error)
{
    interval *span = &self->seen[FFMAX(template_index, 0)];
    const field fields[] = {
        {"template", FIELD_TEXT, 0,
         template_index < 0 ? NULL : self->templates->items[template_index].name},
        {"start", FIELD_REAL, span->start, NULL},
        {"end", FIELD_REAL, span->end, NULL},
        {"first_frame", FIELD_WHOLE, (double)span->first_frame, NULL},
        {"last_frame", FIELD_WHOLE, (double)span->last_frame, NULL},
        {"best_score", FIELD_REAL, span->best_score, NULL},
        {0},
    };
    span->open = false;
    return template_index < 0 ? write_header(&self->intervals, fields, error)
                              : write_record(&self->intervals, fields, error);
}

// Writes the intervals that nothing at this time or later can continue.
static bool close_intervals(reports *self, double time, lf_error *error)
{
    for (int i = 0; i < self->templates->count; i++) {
        const interval *span = &self->seen[i];
        // A frame lasts until the next one, whatever its own duration says.
        const bool has_gap = isinf(time) || span->last_frame < self->frames - 1;
        if (span->open && !has_gap)
            self->seen[i].end = time;
        if (span->open && time > span->end + self->given->follow.hold + 1e-6 &&
            !write_interval(self, i, error))
            return false;
    }
    return true;
}

static void extend_interval(interval *span, const lf_frame_result *frame, double score)
{
    if (!span->open)
        *span = (interval){.open = true, .start = frame->time, .first_frame = frame->index};
    span->end = frame->time + frame->duration;
    span->last_frame = frame->index;
    span->best_score = fmax(span->best_score, score);
}

bool reports_open(reports *self, const options *given, const lf_templates *templates,
                  lf_error *error)
{
    *self = (reports){.given = given, .templates = templates};
    const lf_output_mode mode = given->sink.mode;
    return (!given->hits_path || (lf_output_open(&self->hits, given->hits_path, mode, error) &&
                                  write_box(self, &(lf_frame_result){0}, &(lf_box){0}, error))) &&
           (!given->intervals_path ||
            (lf_output_open(&self->intervals, given->intervals_path, mode, error) &&
             write_interval(self, -1, error))) &&
           (!given->stats_path || lf_output_open(&self->stats, given->stats_path, mode, error));
}

bool reports_add(reports *self, const lf_frame_result *result, lf_error *error)
{
    const lf_stage_times *stages = &result->times.stages;
    const double times[] = {result->times.frame, stages->upload, stages->search, stages->filter,
                            stages->download};
    for (int i = 0; i < LF_COUNT(times); i++)
        lf_histogram_add(&self->times[i], times[i]);
    if (self->intervals.stream && !close_intervals(self, result->time, error))
        return false;
    self->frames++;
    self->dropped = result->dropped;
    self->backend = result->backend;
    av_strlcpy(self->device, result->device, sizeof self->device);
    for (int i = 0; i < result->boxes->count; i++) {
        const lf_box *box = &result->boxes->items[i];
        const bool seen = lf_box_is_seen(box);
        self->boxes += seen;
        if (seen)
            extend_interval(&self->seen[box->template_index], result, box->score);
        if (self->hits.stream && (seen || self->given->all_boxes) &&
            !write_box(self, result, box, error))
            return false;
    }
    return true;
}

static bool write_stats(reports *self, lf_error *error)
{
    static const char *const names[TIME_KINDS] = {"frame",    "upload",  "search", "filter",
                                                  "download", "present", "delay"};
    json_t *stages = json_object();
    for (int i = 0; i < TIME_KINDS; i++) {
        const lf_histogram *times = &self->times[i];
        if (times->count > 0)
            json_object_set_new(stages, names[i],
                                json_pack("{sfsfsf}", "median", lf_histogram_percentile(times, 0.5),
                                          "p99", lf_histogram_percentile(times, 0.99), "max",
                                          times->max));
    }
    return write_json(&self->stats,
                      json_pack("{sssosIsIss*ssso}", "backend", lf_backend_name(self->backend),
                                "device", json_text(self->device), "frames",
                                (json_int_t)self->frames, "drops", (json_int_t)self->dropped,
                                "route", self->route, "unit", "ms", "stages", stages),
                      error);
}

bool reports_close(reports *self, lf_output_outcome outcome, lf_error *error)
{
    bool ok = outcome == LF_OUTPUT_DISCARD ||
              ((!self->intervals.stream || close_intervals(self, INFINITY, error)) &&
               (!self->stats.stream || write_stats(self, error)));
    ok &= lf_output_close(&self->intervals, ok ? outcome : LF_OUTPUT_DISCARD, error);
    ok &= lf_output_close(&self->hits, ok ? outcome : LF_OUTPUT_DISCARD, error);
    ok &= lf_output_close(&self->stats, ok ? outcome : LF_OUTPUT_DISCARD, error);
    return ok;
}
