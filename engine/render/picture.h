// Filtered frames, wherever they live, and those that a chain remembers.
#pragma once

#include "filter/chain.h"

// Either may be null.
typedef struct {
    AVFrame *host;
    AVBufferRef *device; // see device/device_frame.h
} lf_picture;

static inline bool lf_picture_exists(const lf_picture *picture)
{
    return picture->host || picture->device;
}

// `copy` is freed first, and refers to the same memory.
bool lf_picture_copy(lf_picture *copy, const lf_picture *picture, lf_error *error);
void lf_picture_free(lf_picture *picture);

typedef enum { LF_LAST_INPUT, LF_LAST_OUTPUT, LF_HISTORY_SIDES } lf_history_side;

// What went into and came out of the steps that read history, in one frame. Nobody writes to these
// pictures. All zeros is the history before a first frame.
typedef struct {
    int frames; // up to that one
    lf_picture pictures[LF_MAX_STEPS][LF_HISTORY_SIDES];
} lf_chain_history;

void lf_chain_history_free(lf_chain_history *history);
