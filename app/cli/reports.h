// The files of --hits, --intervals and --stats.
#pragma once

#include "cli/options.h"
#include "core/histogram.h"
#include "process/export.h"

typedef enum {
    TIME_FRAME,
    TIME_UPLOAD,
    TIME_SEARCH,
    TIME_FILTER,
    TIME_DOWNLOAD,
    TIME_PRESENT,
    TIME_DELAY,
    TIME_KINDS
} time_kind;

// In which a template is seen; `end` is when the last frame ends.
typedef struct {
    bool open;
    double start, end, best_score;
    int64_t first_frame, last_frame;
} interval;

typedef struct {
    const options *given;
    const lf_templates *templates;
    lf_output_file hits, intervals, stats;
    interval seen[LF_MAX_TEMPLATES];
    lf_histogram times[TIME_KINDS];
    int64_t frames, boxes;
    long dropped;
    lf_backend_kind backend; // of the last frame
    char device[256];
    const char *route; // to the window, or null
} reports;

// Close it after a failure too. The templates may be loaded later.
bool reports_open(reports *self, const options *given, const lf_templates *templates,
                  lf_error *error);
bool reports_add(reports *self, const lf_frame_result *result, lf_error *error);
bool reports_close(reports *self, lf_output_outcome outcome, lf_error *error);
