// The recent times of one thing, such as a backend's frames.
#pragma once

#include "core/stage_times.h"

#include <stdint.h>

enum { HISTORY_LENGTH = 512, SAMPLE_COUNT = 15, FEWEST_SAMPLES = 3 };

typedef enum { WITH_TRANSFERS, WITHOUT_TRANSFERS, TIME_SCOPES } time_scope;

double time_in(const lf_stage_times *times, time_scope scope);

// All zeros is an empty one.
typedef struct {
    struct {
        double at_ms, ms;
    } history[HISTORY_LENGTH];
    struct {
        double at_ms;
        lf_stage_times times;
    } samples[SAMPLE_COUNT];
    int64_t history_count, sample_count;
    // The recent sample with the median total, so that its stages add up. It is renewed slowly
    // enough to be read.
    lf_stage_times typical;
    struct {
        double lower, upper;
    } quartiles[TIME_SCOPES]; // of all the samples, as of that renewal
    double renewed_ms;
} meter;

void meter_record(meter *self, const lf_stage_times *times); // for the history
void meter_sample(meter *self, const lf_stage_times *times); // for `typical`

// For when earlier samples are of other work.
void meter_forget_samples(meter *self);

// Counts events and gives their rate twice a second. All zeros is a fresh one.
typedef struct {
    double since_ms, per_second;
    int count;
} rate_meter;

void rate_meter_add(rate_meter *self, int events);
