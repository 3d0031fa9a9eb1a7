// The lines of --hits, which --boxes reads.
#pragma once

#include "core/output_file.h"
#include "timeline/timeline.h"

typedef struct {
    lf_output_file file;
    unsigned shapes; // see lf_label
    bool may_spare, shows_text;
} hits_file;

bool hits_write_header(hits_file *self, lf_error *error);
bool hits_write(hits_file *self, const lf_timeline_entry *entry, const lf_label *label,
                const lf_region *region, lf_error *error);
