// Detects in several frames at once, ahead of the processor. A device and the host otherwise take
// turns at each frame, and the refinement of one match cannot be spread over threads.
#pragma once

#include "detect/detectors.h"

typedef struct {
    const lf_detectors *detectors; // of the plain appearance; it makes copies
    const lf_hardware *hardware;   // tuned for them
    bool profile;
    lf_search_options search;
    const double *floors; // see lf_detect_request; read when a frame is sent
} lf_lookahead_options;

typedef struct {
    lf_detections found;
    lf_stage_times times;
} lf_early_detections;

typedef struct lf_lookahead lf_lookahead;

// Null if it would gain nothing, or cannot start. Only speed depends on it.
lf_lookahead *lf_lookahead_create(const lf_lookahead_options *options);
void lf_lookahead_destroy(lf_lookahead **lookahead);

bool lf_lookahead_is_empty(const lf_lookahead *lookahead);
bool lf_lookahead_is_full(const lf_lookahead *lookahead);

// Unless it is full. It takes the frame over.
void lf_lookahead_send(lf_lookahead *lookahead, AVFrame *frame);

// Unless it is empty: waits for the oldest frame, and gives it back. The detections last until the
// next send. They are null if that frame is left to the processor, as after any failure.
AVFrame *lf_lookahead_receive(lf_lookahead *lookahead, const lf_early_detections **detections);
