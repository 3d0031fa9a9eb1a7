// TEMPORARY: a searcher and a filter backend behind one object, for the callers that still want
// that.
#pragma once

#include "core/stage_times.h"
#include "device/device_frame.h"
#include "device/hardware.h"
#include "device/upload.h"
#include "filter/chain.h"
#include "search/edges.h"
#include "search/hits.h"
#include "search/score.h"

#include <stdatomic.h>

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

typedef struct {
    lf_plan plan;
    const char *description;
    bool keeps_history_on_device;
    struct lf_searcher *searcher;
    struct lf_filter_backend *filter;
    lf_upload upload;
    lf_stage_times times;
    double call_ms;
} lf_backend;

struct lf_filter_request;

lf_backend *lf_hardware_isolated_backend(lf_hardware *hardware, lf_backend_kind kind,
                                         const lf_plan *plan, bool profile,
                                         const atomic_bool *cancel, lf_error *error);
bool lf_backend_search(lf_backend *backend, const AVFrame *frame, const double *min_scores,
                       lf_peaks *peaks, lf_error *error);
bool lf_backend_search_edges(lf_backend *backend, const lf_direction_plane *planes,
                             const edge_test *tests, lf_edge_places *peaks, lf_error *error);
void lf_backend_forget(lf_backend *backend);
bool lf_backend_filter(lf_backend *backend, const struct lf_filter_request *request,
                       lf_error *error);
bool lf_backend_finish(lf_backend *backend, lf_picture *output, lf_stage_times *times,
                       lf_error *error);
double lf_backend_host_clock(const lf_backend *backend);
void lf_backend_destroy(lf_backend **backend);
lf_tuning lf_tuning_find(lf_device *device);

#define lf_hardware_backend(hardware, kind, plan, profile, error) \
    lf_hardware_isolated_backend(hardware, kind, plan, profile, NULL, error)
#define lf_hardware_isolates lf_filter_backend_is_isolated
#define lf_hardware_start_spare lf_filter_backend_start_spare
#define lf_chain_source_write(source, plan, ...)                                          \
    lf_chain_source_generate(                                                             \
        source, &(lf_filter_plan){(plan)->format, (plan)->chain, (plan)->unfused, false}, \
        __VA_ARGS__)

#include "render/backend.h"
