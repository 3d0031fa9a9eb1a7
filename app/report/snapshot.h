// A small picture of a place in a filtered frame, with its surroundings.
#pragma once

#include "media/write/encoder.h"
#include "pipeline/live.h"

enum { SNAPSHOT_WIDTH = 384 };

// All zeros is none.
typedef struct {
    AVPacket *jpeg;
    double time;
    lf_rect shown, place; // in the filtered frame
} snapshot;

// Replaces the picture. `place` is in the source's frame.
bool snapshot_take(snapshot *self, const lf_result *result, lf_rect place, lf_error *error);
void snapshot_free(snapshot *self);
