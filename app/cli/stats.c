#include "cli/stats.h"

#include "cli/records.h"

#include <libavutil/avstring.h>

void stats_add(stats *self, const lf_result *result, long dropped)
{
    const int bin = lf_histogram_add(&self->frame_times, lf_total_ms(&result->times));
    lf_add_times(&self->sums[bin], &result->times);
    for (lf_stage stage = 0; stage < LF_STAGE_COUNT; stage++)
        lf_histogram_add(&self->stage_times[stage], result->times.ms[stage]);
    lf_add_times(&self->total, &result->times);
    self->frames++;
    self->dropped = dropped;
    self->backend = result->backend;
    av_strlcpy(self->device, result->device, sizeof self->device);
}

// The stages' own medians would not add up. These are their parts of the median frame time, in the
// proportions of the middle fifth of the frames.
static lf_stage_times typical_stages(const stats *self)
{
    lf_stage_times middle = {0};
    const lf_histogram *times = &self->frame_times;
    for (int bin = lf_histogram_bin(times, 0.4); bin <= lf_histogram_bin(times, 0.6); bin++)
        lf_add_times(&middle, &self->sums[bin]);
    const double factor = lf_histogram_percentile(times, 0.5) / fmax(lf_total_ms(&middle), 1e-9);
    for (lf_stage stage = 0; stage < LF_STAGE_COUNT; stage++)
        middle.ms[stage] *= factor;
    return middle;
}

static void describe(json_t *stages, const char *name, const lf_histogram *times, double median)
{
    if (times->count > 0)
        json_object_set_new(stages, name,
                            json_pack("{sfsfsf}", "median", median, "p99",
                                      fmax(lf_histogram_percentile(times, 0.99), median), "max",
                                      fmax(times->max, median)));
}

static bool write_stats(stats *self, lf_error *error)
{
    json_t *stages = json_object();
    const lf_stage_times typical = typical_stages(self);
    describe(stages, "frame", &self->frame_times, lf_total_ms(&typical));
    for (lf_stage stage = 0; stage < LF_STAGE_COUNT; stage++)
        describe(stages, lf_stage_name(stage), &self->stage_times[stage], typical.ms[stage]);
    describe(stages, "present", &self->present, lf_histogram_percentile(&self->present, 0.5));
    describe(stages, "delay", &self->delay, lf_histogram_percentile(&self->delay, 0.5));
    return write_json(&self->file,
                      json_pack("{sssosIsIss*sfssso}", "backend", lf_backend_name(self->backend),
                                "device", json_text(self->device), "frames",
                                (json_int_t)self->frames, "drops", (json_int_t)self->dropped,
                                "route", self->route, "reused", lf_reused_share(&self->total),
                                "unit", "ms", "stages", stages),
                      error);
}

bool stats_close(stats *self, lf_output_outcome outcome, lf_error *error)
{
    const bool ok = outcome == LF_OUTPUT_DISCARD || !self->file.stream || write_stats(self, error);
    return lf_output_close(&self->file, ok ? outcome : LF_OUTPUT_DISCARD, error) && ok;
}
