// Totals and times of a run, and the file of --stats.
#pragma once

#include "core/output_file.h"
#include "core/statistics.h"
#include "pipeline/live.h"

// All zeros is an empty one without a file.
typedef struct {
    lf_output_file file;
    int64_t frames;
    long dropped;
    lf_backend_kind backend; // of the last frame
    char device[256];
    const char *route; // to the window, or null
    lf_histogram frame_times, stage_times[LF_STAGE_COUNT];
    lf_stage_times sums[LF_HISTOGRAM_BINS]; // of the frames in each bin of `frame_times`
    lf_stage_times total;
    lf_histogram present, delay; // for the window's thread
} stats;

void stats_add(stats *self, const lf_result *result, long dropped);
bool stats_close(stats *self, lf_output_outcome outcome, lf_error *error);
