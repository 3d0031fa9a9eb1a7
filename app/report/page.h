// The page of --report: one file that needs nothing else.
#pragma once

#include "core/output_file.h"
#include "report/appearances.h"
#include "report/moments.h"

typedef struct {
    const char *input;
    const lf_labels *labels;
    double start, end; // of the run, in the input
    int64_t frames;
    bool is_complete, hides;
    const appearances *seen; // sorted
    const moments *doubts;
} page_content;

bool page_write(lf_output_file *file, const page_content *content, lf_error *error);
