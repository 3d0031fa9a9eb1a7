// The files of --hits and --intervals.
#pragma once

#include "cli/options.h"

// In which a label is seen; `end` is when the last frame ends.
typedef struct {
    bool open;
    double start, end, best_score;
    int64_t first_frame, last_frame;
} interval;

typedef struct {
    const options *given;
    const lf_detectors *labels;
    lf_output_file hits, intervals;
    interval seen[LF_MAX_LABELS];
    int64_t frames, seen_regions;
} reports;

// Close it after a failure too. The detectors must last until then.
bool reports_open(reports *self, const options *given, const lf_detectors *labels, lf_error *error);
bool reports_add(reports *self, const lf_result *result, lf_error *error);
bool reports_close(reports *self, lf_output_outcome outcome, lf_error *error);
