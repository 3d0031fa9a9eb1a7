// Times one job on one backend, after checking its results against the CPU backend's if that
// can run it.
#pragma once

#include "bench/footage.h"
#include "pipeline/live.h"

typedef struct {
    const footage *footage;
    const lf_templates *templates;
    lf_search_options search;
    lf_chain chain;
    bool unfused;
    double budget_ms;
} trial;

// Medians in milliseconds.
typedef struct {
    double frame;      // host frame to host result
    double kernels;    // without transfers and waits
    double overlapped; // a frame, when two are under way; 0 where that is not how they run
    bool writes_luma, writes_chroma; // or else the results share those planes with other frames
    char device[256];
} trial_times;

// The results go to as many frames in turn as the footage has.
bool trial_run(const trial *job, lf_hardware *hardware, lf_backend_kind kind, trial_times *times,
               lf_error *error);

// Likewise, a memcpy of a frame that is split over the workers.
double time_frame_copy(const footage *frames, lf_workers *workers);
