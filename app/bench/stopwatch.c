#include "bench/stopwatch.h"

#include "core/clock.h"
#include "core/statistics.h"

enum { FEWEST_RUNS = 4 };
static const double patience_ms = 1500;

bool stopwatch_running(stopwatch *self)
{
    if (self->runs == 0)
        self->started_ms = lf_now_ms();
    const double elapsed = lf_now_ms() - self->started_ms;
    return self->runs < STOPWATCH_RUNS &&
           elapsed < (self->runs < FEWEST_RUNS ? patience_ms : self->budget_ms);
}

void stopwatch_add(stopwatch *self, double ms)
{
    self->values[self->runs++] = ms;
}

double stopwatch_median(stopwatch *self)
{
    return self->runs > 1 ? lf_median(self->values + 1, self->runs - 1) : self->values[0];
}
