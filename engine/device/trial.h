// Times a searcher or a filter backend on a frame of bright noise, in order to tune it.
#pragma once

#include "device/commands.h"

// The first member of a struct that holds what is timed. Its owner frees the frame.
typedef struct lf_trial lf_trial;
struct lf_trial {
    // Builds for `frame`, in place of what it built for an earlier one.
    bool (*build)(lf_trial *self);
    // Takes the frame through once, with the tuning as it is at that moment.
    bool (*run)(lf_trial *self, lf_stage_times *times);
    AVFrame *frame;
};

// The time that lf_trial_choose_group takes at most.
enum { LF_GROUP_BUDGET_MS = 250 };

// A shape of work group that suits every kernel well enough.
static inline lf_extent lf_default_group(const lf_device *device)
{
    return device->info.is_gpu ? (lf_extent){32, 4} : (lf_extent){64, 4};
}

// Makes a frame of that size, and builds for it.
bool lf_trial_open(lf_trial *trial, lf_extent size);

// The same with the largest frame that the device does quickly. It sets `per_ms` to the number of
// pixels read in a millisecond, given that a window of that size is read at each position.
bool lf_trial_open_fitting(lf_trial *trial, lf_extent window, double *per_ms);

// The kernels' time in the shortest of a few runs; infinity if the device fails.
double lf_trial_time(lf_trial *trial);

// Tries other shapes in `group`, which is part of the trial's tuning, and leaves the fastest there.
// A shape must be a multiple of `width_multiple` wide, and wins if it takes less than the share
// `needed` of the best time so far.
void lf_trial_choose_group(lf_trial *trial, lf_extent *group, int width_multiple, double needed);

static inline bool lf_group_is_plausible(lf_extent group)
{
    return FFMIN(group.x, group.y) >= 1 && FFMAX(group.x, group.y) <= 1024;
}
