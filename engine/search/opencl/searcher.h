// The search on an OpenCL device, and its tuning. docs/search.md explains the method.
#pragma once

#include "search/searcher.h"

typedef enum {
    LF_GROUP_CORRELATE,
    LF_GROUP_BOUND,
    LF_GROUP_PEAKS,
    LF_GROUP_LEVELS,
    LF_GROUP_COUNT
} lf_group_kind;

typedef struct {
    int correlator; // the index for lf_correlator_at
    lf_extent groups[LF_GROUP_COUNT];
    double products_per_ms;    // of a correlation; infinite on a CPU, whose launches may be long
    double products_per_point; // that take as long as a point of the FFT; see lf_gpu_tiling_work
} lf_search_tuning;

// Works everywhere, without having measured.
lf_search_tuning lf_search_tuning_default(const lf_device *device);

// From the cache, or else measured, which takes about a second apart from compiling.
lf_search_tuning lf_search_tuning_find(lf_device *device);

// It has a queue of its own.
lf_searcher *lf_gpu_searcher_create(lf_device *device, const lf_search_plan *plan,
                                    const lf_search_tuning *tuning, bool profile, lf_error *error);

// Changes the speeds and the shapes of the work groups. The correlator must stay the same.
void lf_gpu_searcher_retune(lf_searcher *searcher, const lf_search_tuning *tuning);
