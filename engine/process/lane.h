// Takes frames through one backend, one at a time, and times them.
#pragma once

#include "backend/backend.h"
#include "search/box.h"

typedef struct {
    lf_stage_times stages;
    double frame; // all that the caller waited for, transfers and host work included
} lf_frame_times;

// Set `backend`, which the lane then owns, and perhaps `outlines_all`; leave the rest zero.
typedef struct {
    lf_backend *backend;
    bool outlines_all; // held and lead boxes too
    lf_table table;
    lf_marks marks;
    double busy_ms;
    bool passes_through;
} lf_lane;

void lf_lane_free(lf_lane *lane);

// Begins a frame, which must stay valid until lf_lane_finish.
void lf_lane_begin(lf_lane *lane, const AVFrame *frame);

// Starts filtering. `chain` has the filters of the backend's plan, with any values.
bool lf_lane_apply(lf_lane *lane, const lf_chain *chain, const lf_boxes *boxes, lf_texture *texture,
                   lf_error *error);

// Waits. `output`, if not null, gets the filtered frame, or null if there is none in host memory.
bool lf_lane_finish(lf_lane *lane, AVFrame **output, lf_frame_times *times, lf_error *error);

// After lf_lane_apply: an lf_touch for each pixel. The caller frees it.
uint8_t *lf_lane_touches(const lf_lane *lane, lf_error *error);
