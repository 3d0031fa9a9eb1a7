// What one export or several have done, and the lines that say so.
#pragma once

#include "cli/options.h"
#include "pipeline/delivery.h"

// All zeros is nothing.
typedef struct {
    int64_t frames, hits, copied;
    int64_t copyable; // frames that no filter touched, of inputs that could have been copied
    long dropped;
    lf_stage_times times;
    lf_parts left_out;
    // Of the last frame:
    lf_backend_kind backend;
    char device[256];
    const char *decoder;
    int segments;
} totals;

void totals_add(totals *sum, const totals *more);

// `before` and `after` frame the line with the figures.
void totals_say(const totals *self, const options *given, const lf_hardware *hardware,
                double seconds, const char *before, const char *after);
