// Which files a command line with several inputs or folders stands for, and what is written for
// each. Everything that would lose or mix up a file is refused here, before anything is written.
#pragma once

#include "cli/options.h"

typedef struct {
    char *input;
    char *outputs[OUTPUT_COUNT]; // null for one that is not asked for, or is the shared page
    int64_t size;                // in bytes; at least 1
    bool is_in_folder, is_skipped;
} batch_item;

typedef struct {
    const options *given;
    LF_LIST(batch_item) items;
    bool shares_page; // the inputs have one --report together
} batch_plan;

// It warns of files in the folders that are not taken. Free it after a failure too.
bool batch_plan_make(batch_plan *plan, const options *given, lf_error *error);
void batch_plan_free(batch_plan *plan);

// Those of an export of that item alone. They borrow all that they point to.
options batch_item_options(const batch_plan *plan, const batch_item *item);

bool make_output_folders(const options *given, lf_error *error);
