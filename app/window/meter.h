// The recent frame times of one backend.
#pragma once

#include "process/lane.h"

enum { METER_LENGTH = 512 };

// All zeros is an empty one.
typedef struct {
    struct {
        double at_ms;
        lf_frame_times times;
    } samples[METER_LENGTH];
    int64_t count;
    lf_frame_times typical; // medians, renewed slowly enough to be read
    double renewed_ms;
} meter;

void meter_add(meter *self, lf_frame_times times);

// Counts events and gives their rate twice a second. All zeros is a fresh one.
typedef struct {
    double since_ms, per_second;
    int count;
} rate_meter;

void rate_meter_add(rate_meter *self, int events);
