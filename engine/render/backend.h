// One way to search and filter frames. All backends give the same peaks and the same bytes.
//
// For each frame, call lf_backend_search and lf_backend_filter as wanted, and then
// lf_backend_finish. The frame must stay valid and unchanged until then. A backend belongs to one
// thread at a time; after a failure it can only be destroyed.
#pragma once

#include "core/stage_times.h"
#include "filter/table.h"
#include "render/picture.h"
#include "search/edges.h"
#include "search/hits.h"
#include "search/score.h"

// What stays the same from frame to frame. The patterns must outlive the backend.
typedef struct {
    lf_format format;
    lf_chain chain;
    bool unfused;               // a pass for each filter, for comparison
    bool makes_device_frames;   // LF_TO_DEVICE may be asked for, even of an empty chain
    lf_rect search_area;        // peaks count from its corner
    const lf_pattern *patterns; // none larger than that area
    const lf_method *methods;   // for each; null for ncc
    const double *usual_scores; // for each, the limit to be fastest at; null for 0.8
    int pattern_count;
    bool reuses; // what has not changed since the backend's last frame is not searched again
    const edge_pattern *edge_patterns;
    int edge_pattern_count;
} lf_plan;

static inline lf_method lf_plan_method(const lf_plan *plan, int pattern)
{
    return plan->methods ? plan->methods[pattern] : LF_NCC;
}

static inline double lf_plan_usual_score(const lf_plan *plan, int pattern)
{
    return plan->usual_scores ? plan->usual_scores[pattern] : 0.8;
}

// Patterns are sought in the layer of their shift, and their peaks are in its coordinates. The
// first is the search area's gray levels. Each further one has the rounded means of 2x2 of the one
// before.
int lf_plan_layer_count(const lf_plan *plan);

static inline lf_size lf_plan_layer_size(const lf_plan *plan, int shift)
{
    return (lf_size){plan->search_area.w >> shift, plan->search_area.h >> shift};
}

// Only a device's backend takes the second.
typedef enum { LF_TO_HOST = 1 << 0, LF_TO_DEVICE = 1 << 1 } lf_destination;

// What it points to must stay valid until lf_backend_finish, but for the table, which may move.
typedef struct {
    const AVFrame *frame;
    const lf_table *table;
    unsigned destinations; // a set of lf_destination
    // The history so far, where the backend reads it; null before a first frame.
    const lf_chain_history *before;
    // Null, or an empty one, which has this frame's pictures by the time the backend has finished.
    lf_chain_history *after;
} lf_filter_request;

typedef struct lf_backend lf_backend;

// Puts each pattern's peaks into its empty list, in any order. Each has its own limit, above zero.
bool lf_backend_search(lf_backend *backend, const AVFrame *frame, const double *min_scores,
                       lf_peaks *peaks, lf_error *error);

// The same for the plan's edge patterns, each with its test. The planes are by shift. It replaces
// the contents of `peaks`, which come by pattern, row and column.
bool lf_backend_search_edges(lf_backend *backend, const lf_direction_plane *planes,
                             const edge_test *tests, lf_edge_places *peaks, lf_error *error);

// The next search reuses nothing.
void lf_backend_forget(lf_backend *backend);

// Starts the chain with the table's values.
bool lf_backend_filter(lf_backend *backend, const lf_filter_request *request, lf_error *error);

// Waits, and adds the frame's times to `times`. The caller frees `output`, which may be null. On a
// device that does not profile, all the time counts as the host's.
bool lf_backend_finish(lf_backend *backend, lf_picture *output, lf_stage_times *times,
                       lf_error *error);

// Like lf_now_ms, but it stands during a search, a filter or a finish: it measures the work between
// them.
double lf_backend_host_clock(const lf_backend *backend);

void lf_backend_destroy(lf_backend **backend);

// The rest is for implementations.

typedef struct {
    bool (*search)(lf_backend *self, const AVFrame *frame, const double *min_scores,
                   lf_peaks *peaks, lf_error *error);
    // Appends every place that passes, in any order.
    bool (*search_edges)(lf_backend *self, const lf_direction_plane *planes, const edge_test *tests,
                         lf_edge_places *places, lf_error *error);
    void (*forget)(lf_backend *self); // null if it never reuses
    bool (*filter)(lf_backend *self, const lf_filter_request *request, lf_error *error);
    // Null if searching and filtering leave nothing running; their stages are then timed by the
    // clock.
    bool (*finish)(lf_backend *self, lf_error *error);
    // Releases what the implementation holds, but not the struct itself.
    void (*destroy)(lf_backend *self);
} lf_backend_functions;

// The first member of each implementation's struct.
struct lf_backend {
    const lf_backend_functions *functions;
    char description[256]; // of the hardware
    lf_plan plan;
    bool keeps_history_on_device;    // and reads it there; or else on the host
    lf_picture output;               // of the current frame
    lf_stage_times times;            // likewise
    double call_ms, earlier_call_ms; // spent in calls for the current frame, and for those before
};
