// The file of --intervals, in the form that its name asks for.
#pragma once

#include "core/output_file.h"
#include "report/appearances.h"
#include "report/edit_clock.h"

// The caller sets all but `written`.
typedef struct {
    lf_output_file file;
    const lf_labels *labels;
    const char *input;
    edit_clock clock;
    double end; // of the last frame so far
    int written;
} intervals_file;

bool intervals_write_header(intervals_file *self, lf_error *error);

// Rows are written as soon as they have ended. The other forms go by their start, so they wait
// until the appearances are complete, and sort them.
bool intervals_write(intervals_file *self, appearances *seen, bool is_complete, lf_error *error);
