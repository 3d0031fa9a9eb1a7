// What suits one device: which instructions the search uses, the shapes of the work groups, and how
// much work makes a short launch.
#pragma once

#include "device/commands.h"

typedef enum {
    LF_GROUP_CORRELATE,
    LF_GROUP_BOUND,
    LF_GROUP_PEAKS,
    LF_GROUP_LEVELS,
    LF_GROUP_CHAIN,
    LF_GROUP_COUNT
} lf_group_kind;

typedef struct {
    unsigned known_parts; // a bit for each part that has been measured or loaded
    int correlator;
    bool tiled;                 // neighbours are read through local memory
    double direct_ms, tiled_ms; // of `sharpen` at 1080p, if they were measured
    lf_extent groups[LF_GROUP_COUNT];
    // Of a correlation, and of a plain filter. Infinite on a CPU, whose launches may be long.
    double products_per_ms, pixels_per_ms;
    double products_per_point; // that take as long as a point of the FFT; see lf_gpu_tiling_work
} lf_tuning;

// Works everywhere, without having measured.
lf_tuning lf_tuning_default(const lf_device *device, int correlator);

// Adds those parts that the plan uses: search, chain and neighbours. Each is measured once and then
// cached. Apart from compiling, all three take about 1.5 seconds at most. Whatever fails, or finds
// no time, stays as it is.
void lf_tune_for(lf_tuning *tuning, lf_device *device, const lf_plan *plan);

// With all parts.
lf_tuning lf_tuning_find(lf_device *device);
