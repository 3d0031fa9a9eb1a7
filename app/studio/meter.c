#include "studio/meter.h"

#include "core/clock.h"

#include <stdlib.h>

static const double renewal_ms = 250, median_span_ms = 1500;

double time_in(const lf_stage_times *times, time_scope scope)
{
    const double transfers = times->ms[LF_STAGE_UPLOAD] + times->ms[LF_STAGE_DOWNLOAD];
    return lf_total_ms(times) - (scope == WITHOUT_TRANSFERS ? transfers : 0);
}

void meter_record(meter *self, const lf_stage_times *times)
{
    self->history[self->history_count % HISTORY_LENGTH].at_ms = lf_now_ms();
    self->history[self->history_count++ % HISTORY_LENGTH].ms = lf_total_ms(times);
}

static int by_total(const void *a, const void *b)
{
    return (lf_total_ms(a) > lf_total_ms(b)) - (lf_total_ms(a) < lf_total_ms(b));
}

static int by_value(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static void find_quartiles(meter *self, time_scope scope)
{
    const size_t count =
        self->sample_count < SAMPLE_COUNT ? (size_t)self->sample_count : SAMPLE_COUNT;
    double sorted[SAMPLE_COUNT] = {0};
    for (size_t i = 0; i < count; i++)
        sorted[i] = time_in(&self->samples[i].times, scope);
    qsort(sorted, count, sizeof *sorted, by_value);
    self->quartiles[scope].lower = sorted[count / 4];
    self->quartiles[scope].upper = sorted[count - 1 - count / 4];
}

void meter_sample(meter *self, const lf_stage_times *times)
{
    const double now = lf_now_ms();
    self->samples[self->sample_count % SAMPLE_COUNT].at_ms = now;
    self->samples[self->sample_count++ % SAMPLE_COUNT].times = *times;
    if (self->sample_count > FEWEST_SAMPLES && now < self->renewed_ms + renewal_ms)
        return;
    lf_stage_times recent[SAMPLE_COUNT];
    size_t count = 0;
    for (int64_t i = self->sample_count - 1; i >= 0 && count < SAMPLE_COUNT; i--) {
        if (count >= FEWEST_SAMPLES && self->samples[i % SAMPLE_COUNT].at_ms < now - median_span_ms)
            break;
        recent[count++] = self->samples[i % SAMPLE_COUNT].times;
    }
    qsort(recent, count, sizeof *recent, by_total);
    self->typical = recent[(count - 1) / 2];
    for (time_scope scope = 0; scope < TIME_SCOPES; scope++)
        find_quartiles(self, scope);
    self->renewed_ms = now;
}

void meter_forget_samples(meter *self)
{
    self->sample_count = 0;
}

void rate_meter_add(rate_meter *self, int events)
{
    const double now = lf_now_ms(), elapsed = now - self->since_ms;
    self->count += events;
    if (elapsed >= 500)
        *self = (rate_meter){.since_ms = now,
                             .per_second = self->since_ms > 0 ? self->count * 1000 / elapsed : 0};
}
