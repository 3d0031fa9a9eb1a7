#include "window/meter.h"

#include "core/clock.h"
#include "core/median.h"

enum { MEDIAN_LENGTH = 15, FEWEST_FOR_MEDIAN = 3 };
static const double renewal_ms = 250, median_span_ms = 1500;

static double recent_median(const meter *self, size_t field, double now)
{
    double values[MEDIAN_LENGTH];
    int count = 0;
    for (int64_t i = self->count - 1; i >= 0 && count < MEDIAN_LENGTH; i--) {
        if (count >= FEWEST_FOR_MEDIAN &&
            self->samples[i % METER_LENGTH].at_ms < now - median_span_ms)
            break;
        memcpy(&values[count++], (const char *)&self->samples[i % METER_LENGTH].times + field,
               sizeof(double));
    }
    return lf_median(values, count);
}

void meter_add(meter *self, lf_frame_times times)
{
    const double now = lf_now_ms();
    self->samples[self->count % METER_LENGTH].at_ms = now;
    self->samples[self->count++ % METER_LENGTH].times = times;
    if (self->count > FEWEST_FOR_MEDIAN && now < self->renewed_ms + renewal_ms)
        return;
    self->renewed_ms = now;
#define MEDIAN(field) recent_median(self, offsetof(lf_frame_times, field), now)
    self->typical = (lf_frame_times){{MEDIAN(stages.upload), MEDIAN(stages.search),
                                      MEDIAN(stages.filter), MEDIAN(stages.download)},
                                     MEDIAN(frame)};
}

void rate_meter_add(rate_meter *self, int events)
{
    const double now = lf_now_ms(), elapsed = now - self->since_ms;
    self->count += events;
    if (elapsed >= 500)
        *self = (rate_meter){.since_ms = now,
                             .per_second = self->since_ms > 0 ? self->count * 1000 / elapsed : 0};
}
