// One way to search and filter frames. All backends give the same peaks and the same bytes.
//
// For each frame the caller sets `input`, calls `search` and `apply` as wanted, and then `finish`.
// The frame must stay valid and unchanged until then. A backend belongs to one thread at a time;
// after a failure it can only be destroyed.
#pragma once

#include "filter/table.h"
#include "search/hits.h"
#include "search/score.h"

// A GL texture that a device can write; see backend/opencl/texture.h.
typedef struct lf_texture lf_texture;

// What stays the same from frame to frame. The patterns must outlive the backend.
typedef struct {
    lf_format format;
    lf_chain chain;
    bool unfused;    // a pass for each filter, for comparison
    bool to_texture; // `apply` will be given a texture
    lf_method method;
    lf_rect region;             // of the frame to search; peaks count from its corner
    const lf_pattern *patterns; // none larger than the region
    int pattern_count;
} lf_plan;

// Where the pass over the frame that begins at step `first` ends.
int lf_plan_pass_end(const lf_plan *plan, int first);

// A pass that reads neighbours cannot work in place, so the passes go to and fro between the
// result and a spare frame. This says which the one that begins at step `first` writes.
bool lf_plan_writes_spare(const lf_plan *plan, int first);

// Fails if the chain has a filter that only OpenCL can run.
bool lf_plan_runs_on_host(const lf_plan *plan, lf_error *error);

// Milliseconds. A device's own stages are zero unless it was asked to profile.
typedef struct {
    double upload, search, filter, download;
} lf_stage_times;

typedef struct lf_backend lf_backend;

typedef struct {
    // Called once, when `plan` is set. It may compile, and so take seconds.
    bool (*prepare)(lf_backend *self, lf_error *error);
    // Appends each pattern's peaks to its list, in any order. Each has its own limit, above zero.
    bool (*search)(lf_backend *self, const double *min_scores, lf_peaks *peaks, lf_error *error);
    // Starts the chain with the table's values, into `texture` or, if that is null, into a frame.
    // An empty chain needs a texture.
    bool (*apply)(lf_backend *self, const lf_table *table, lf_texture *texture, lf_error *error);
    // Waits for the work, after which a frame that it made is in `output`. Null if nothing waits.
    bool (*finish)(lf_backend *self, lf_error *error);
    // Releases what the implementation holds, but not the struct itself.
    void (*destroy)(lf_backend *self);
} lf_backend_functions;

// The first member of each implementation's struct.
struct lf_backend {
    const lf_backend_functions *functions;
    char description[256]; // of the hardware
    lf_plan plan;
    const AVFrame *input;
    bool keeps_output; // even when it writes a texture
    AVFrame *output;   // the caller may take it, leaving null
    lf_stage_times times;
};

void lf_backend_destroy(lf_backend **backend);
