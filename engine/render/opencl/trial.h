// A made-up problem on a device, for tuning: a frame of bright noise, and a pattern of the same.
#pragma once

#include "device/tuning.h"

// All zeros is an empty one. It must not move while it is open.
typedef struct {
    AVFrame *frame;
    lf_pattern pattern;
    lf_plan plan;
    lf_table table;
    lf_backend *backend;
} lf_trial;

typedef struct {
    lf_extent frame_size;
    lf_extent pattern_size; // it either searches,
    const char *chain;      // or filters
} lf_trial_job;

// Closes the trial first. Close it after a failure too.
bool lf_trial_open(lf_trial *trial, lf_device *device, const lf_tuning *tuning, lf_trial_job job);
void lf_trial_close(lf_trial *trial);

// The kernels' time in the shortest of a few runs; infinity if the device fails.
double lf_trial_time(const lf_trial *trial, const lf_tuning *tuning);

// Whether the search finds the reference's peaks, with the same scores.
bool lf_trial_is_exact(const lf_trial *trial);
