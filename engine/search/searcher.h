// Finds patterns in frames, on the CPU, on an OpenCL device or by the reference. All three give the
// same peaks. A searcher belongs to one thread at a time; after a failure it can only be destroyed.
#pragma once

#include "device/hardware.h"
#include "device/upload.h"
#include "search/edges.h"
#include "search/pattern.h"

// What stays the same from frame to frame. The patterns must outlive the searcher.
typedef struct {
    lf_format format;
    lf_rect search_area;        // peaks count from its corner
    const lf_pattern *patterns; // none larger than that area
    const lf_method *methods;   // for each; null for ncc
    const double *usual_scores; // for each, the limit to be fastest at; null for 0.8
    int pattern_count;
    bool reuses; // what has not changed since the searcher's last frame is not searched again
    const edge_pattern *edge_patterns;
    int edge_pattern_count;
} lf_search_plan;

static inline lf_method lf_plan_method(const lf_search_plan *plan, int pattern)
{
    return plan->methods ? plan->methods[pattern] : LF_NCC;
}

static inline double lf_plan_usual_score(const lf_search_plan *plan, int pattern)
{
    return plan->usual_scores ? plan->usual_scores[pattern] : 0.8;
}

// Patterns are sought in the layer of their shift, and their peaks are in its coordinates. The
// first is the search area's gray levels. Each further one has the rounded means of 2x2 of the one
// before.
int lf_plan_layer_count(const lf_search_plan *plan);

static inline lf_size lf_plan_layer_size(const lf_search_plan *plan, int shift)
{
    return (lf_size){plan->search_area.w >> shift, plan->search_area.h >> shift};
}

typedef struct lf_searcher lf_searcher;

// It may compile and tune, and so take seconds. Several threads may call at once. Profiling splits
// a device's time into stages, and costs a few microseconds for each command.
lf_searcher *lf_searcher_create(lf_hardware *hardware, lf_backend_kind kind,
                                const lf_search_plan *plan, bool profile, lf_error *error);
void lf_searcher_destroy(lf_searcher **searcher);

// Sends a blank frame through a device, because some drivers compile a kernel at its first launch.
bool lf_searcher_warm_up(lf_searcher *searcher, lf_error *error);

// Puts each pattern's peaks into its empty list, in any order. Each has its own limit, above zero.
// `upload` is null, or belongs to this frame. The search is complete when it returns, and all its
// time is added to `times`; on a device that does not profile, it counts as the host's.
bool lf_searcher_search(lf_searcher *searcher, const AVFrame *frame, lf_upload *upload,
                        const double *min_scores, lf_peaks *peaks, lf_stage_times *times,
                        lf_error *error);

// The same for the plan's edge patterns, each with its test. The planes are by shift. It replaces
// the contents of `peaks`, which come by pattern, row and column.
bool lf_searcher_search_edges(lf_searcher *searcher, const lf_direction_plane *planes,
                              const edge_test *tests, lf_edge_places *peaks, lf_stage_times *times,
                              lf_error *error);

// The next search reuses nothing.
void lf_searcher_forget(lf_searcher *searcher);

// The rest is for implementations.

typedef struct {
    // Counts the positions in `times`.
    bool (*search)(lf_searcher *self, const AVFrame *frame, lf_upload *upload,
                   const double *min_scores, lf_peaks *peaks, lf_stage_times *times,
                   lf_error *error);
    // Appends every place that passes, in any order.
    bool (*search_edges)(lf_searcher *self, const lf_direction_plane *planes,
                         const edge_test *tests, lf_edge_places *places, lf_error *error);
    void (*forget)(lf_searcher *self); // null if it never reuses
    // Releases what the implementation holds, but not the struct itself.
    void (*destroy)(lf_searcher *self);
} lf_searcher_functions;

// The first member of each implementation's struct.
struct lf_searcher {
    const lf_searcher_functions *functions;
    lf_search_plan plan;
    lf_commands *commands; // null on the host
};

// Scalar C on one thread, trying every position: the definition that the others are tested against.
lf_searcher *lf_reference_searcher_create(const lf_search_plan *plan, lf_error *error);

// SIMD on all the hardware's threads.
lf_searcher *lf_cpu_searcher_create(const lf_hardware *hardware, const lf_search_plan *plan,
                                    lf_error *error);
