// What suits one device: which instructions the search uses, and the shapes of the work groups.
#pragma once

#include "backend/opencl/commands.h"

typedef enum {
    LF_GROUP_LEVELS,
    LF_GROUP_BOUND,
    LF_GROUP_CORRELATE,
    LF_GROUP_PEAKS,
    LF_GROUP_CHAIN,
    LF_GROUP_COUNT
} lf_group_kind;

typedef struct {
    int correlator;
    bool tiled;                 // neighbours are read through local memory
    double direct_ms, tiled_ms; // of `sharpen` at 1080p, if they were measured
    lf_extent groups[LF_GROUP_COUNT];
} lf_tuning;

// Works everywhere, without having measured.
lf_tuning lf_tuning_default(const lf_device *device, int correlator);

// Builds the vendors' correlators until one agrees with the reference, and times work-group shapes
// and tiles.
// That takes a few seconds, once: the answer is cached. Whatever fails is left at the default.
lf_tuning lf_tuning_find(lf_device *device);
