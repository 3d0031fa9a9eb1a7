// Takes every frame of a source through search and chain, to a sink and an observer. Decoding,
// this work and encoding each have a thread. If OpenCL fails, the CPU takes over without a loss,
// unless the chain has a user's filter.
#pragma once

#include "detect/follower.h"
#include "media/sink.h"

typedef struct {
    int64_t index;
    double time, duration; // seconds
    const lf_boxes *boxes;
    const lf_boxes *missed; // see `floors`
    const AVFrame *output;  // null if nothing wants the filtered frame
    lf_frame_times times;
    lf_backend_kind backend;
    const char *device;
    long dropped; // so far, by a live source
} lf_frame_result;

typedef struct {
    lf_hardware *hardware;
    lf_source *source;
    lf_sink *sink;    // may be null
    bool want_output; // even without a sink
    lf_chain chain;
    bool unfused;
    bool profile;
    const lf_templates *templates;
    lf_search_options search;
    lf_follow_options follow;
    bool all_boxes;       // held and lead boxes are of interest even if nothing covers them
    const double *floors; // see lf_finder_find; the observer may change them
    // Called for each frame in order, on the caller's thread. False fails the export.
    bool (*observe)(void *user, const lf_frame_result *result, lf_error *error);
    void *user;
    lf_notifier notifier;
} lf_export_options;

// Returns when the source ends or is cancelled. The sink is left open.
bool lf_export(const lf_export_options *options, lf_error *error);
