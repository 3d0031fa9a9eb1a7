// The search on an OpenCL device, and its tuning. docs/internals.md explains the method.
#pragma once

#include "search/searcher.h"

// A form of kernels/search/correlate.cl, and how it wants a pattern laid out.
typedef struct {
    const char *name;
    const char *options;   // for the compiler
    const char *extension; // that a device must have for it to be tried; null for any device
    lf_correlate_limit level;
    lf_extent cell;  // of positions,
    int cell_items;  // and the work items that share it
    bool uses_bound; // not for the matrix instruction, which is faster than the bound
    // Roughly: how many times as fast as floats it is, and what the rest of the search costs at
    // each position, counted in its products.
    int speed, position_cost;
    // How many steps cover a row of this width, and the 16-byte units that `rows` rows then take.
    int (*steps)(int width);
    int (*units)(int steps, int rows);
    void (*lay_out)(uint8_t *units, const lf_pattern *pattern, int first_row, int rows);
} lf_correlator;

// Fastest first; null past the end.
const lf_correlator *lf_correlator_at(int index);

// The one that every device can run.
int lf_portable_correlator(void);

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
    double products_per_point; // that take as long as a point of the FFT; see lf_transform_work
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
