// The lines of --hits, which --boxes reads.
#pragma once

#include "core/output_file.h"
#include "frame/format.h"
#include "frame/region.h"

typedef struct {
    lf_output_file file;
    unsigned shapes; // see lf_detectors_shapes
    bool may_spare;
} hits_file;

bool hits_write_header(hits_file *self, lf_error *error);
bool hits_write(hits_file *self, const lf_timed_frame *frame, const char *name,
                const lf_region *region, lf_error *error);
