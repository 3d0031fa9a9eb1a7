// The median of repeated runs.
#pragma once

#include <stdbool.h>

enum { STOPWATCH_RUNS = 200 };

// while (stopwatch_running(&watch)) { ...; stopwatch_add(&watch, ms); }
// The first run warms up and does not count, unless it
// alone takes seconds.
typedef struct {
    double budget_ms, started_ms;
    int runs;
    double values[STOPWATCH_RUNS];
} stopwatch;

static inline stopwatch stopwatch_for(double budget_ms)
{
    return (stopwatch){.budget_ms = budget_ms};
}

bool stopwatch_running(stopwatch *self);
void stopwatch_add(stopwatch *self, double ms);
double stopwatch_median(stopwatch *self);
