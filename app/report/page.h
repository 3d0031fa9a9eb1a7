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

// One input's part of a page that several share. Set the first four fields, and the rest to zero.
typedef struct {
    const char *input;
    int number, among; // the more there are, the fewer pictures each gets
    bool is_skipped;
    char *html;    // null if the input was not exported
    char *failure; // from av_malloc; why not, or null
    int appearances, moments;
    double doubt; // of its most doubtful moment
    bool is_complete;
} page_part;

bool page_part_fill(page_part *part, const page_content *content, lf_error *error);
void page_part_free(page_part *part);

// It sorts the parts, the most doubtful first.
bool page_write_shared(lf_output_file *file, page_part *parts, int count, lf_error *error);
