// Takes a backend through a list of passes, and keeps their frames for it.
#pragma once

#include "filter/passes.h"
#include "render/backend.h"

// Where there is no history yet, the base stands in for it.
typedef struct {
    const lf_picture *source, *base, *target;
    const lf_picture *last[LF_HISTORY_SIDES];
} lf_pass_frames;

typedef struct {
    void *self;
    // Sets the empty `target` to a frame for a pass that needs a fresh one.
    bool (*create)(void *self, const lf_pass *pass, const lf_picture *base, lf_picture *target,
                   lf_error *error);
    void (*run)(void *self, const lf_pass *pass, const lf_pass_frames *frames);
} lf_pass_runner;

// The input frame is the request's, as a picture on the host.
bool lf_passes_run(const lf_passes *passes, lf_pass_runner runner, const lf_filter_request *request,
                   lf_picture *result, lf_error *error);
