// A file that gets its name only when it is complete. It is written beside its destination and
// renamed, so a failure leaves neither half a file nor a damaged older one. Devices, pipes and
// "-" (standard output) are written directly. What a killed run leaves behind is removed by the
// next one that writes into the same folder.
#pragma once

#include "core/error.h"

#include <limits.h>
#include <stdio.h>

typedef enum {
    LF_OUTPUT_COMPLETE,
    LF_OUTPUT_PARTIAL, // valid but cut short: kept as NAME.partial.EXT
    LF_OUTPUT_DISCARD,
} lf_output_outcome;

typedef enum {
    LF_OUTPUT_NEW,
    LF_OUTPUT_REPLACE,
    LF_OUTPUT_DIRECT, // new, and under its own name from the start: what is written stays
} lf_output_mode;

// All zeros is a closed file. An open one must stay where it is.
typedef struct lf_output_file {
    struct lf_output_file *next;
    lf_output_mode mode;
    FILE *stream;
    bool is_regular;
    char path[PATH_MAX];      // after closing, the name that the file got
    char temporary[PATH_MAX]; // empty if written directly
} lf_output_file;

bool lf_output_open(lf_output_file *file, const char *path, lf_output_mode mode, lf_error *error);
bool lf_output_write(lf_output_file *file, const void *data, size_t size, lf_error *error);

// Sets the error for a write that failed with this FFmpeg error code.
void lf_output_explain(const lf_output_file *file, int code, lf_error *error);

// Does nothing to a closed file, and cannot fail when discarding.
bool lf_output_close(lf_output_file *file, lf_output_outcome outcome, lf_error *error);

// For a program that is about to end by force: gives every unfinished file its partial name, or
// removes it if it is empty. No file can be opened or closed afterwards.
void lf_outputs_abandon(lf_notifier notifier);

// Makes the folders on the way to a file that do not exist, with those permissions.
bool lf_make_folders_for(const char *file, unsigned permissions, lf_error *error);

// Whether two paths lead to one regular file, which need not exist yet.
bool lf_same_file(const char *a, const char *b);
