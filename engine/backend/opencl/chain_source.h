// The OpenCL program for a plan's chain, with a kernel `passN` for the pass that begins at step N.
#pragma once

#include "backend/backend.h"

typedef struct {
    char *text; // release it with av_free
    // For each step that is the first to use a user's filter, the line of `text` at which the part
    // for that filter begins, and the one that is the file's first. Otherwise zeros.
    struct {
        int part, file;
    } lines[LF_MAX_STEPS];
} lf_chain_source;

typedef struct {
    bool tiled;   // neighbours are read through local memory
    bool compact; // quicker to compile, though perhaps slower to run
} lf_source_style;

bool lf_chain_source_write(lf_chain_source *source, const lf_plan *plan, lf_source_style style,
                           lf_error *error);
