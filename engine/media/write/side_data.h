// What a video says about how it is to be shown: carried into a container, or named as lost.
#pragma once

#include "media/read/source.h"
#include "media/write/adapter.h"
#include "media/write/muxer.h"

// A list of names for a warning.
typedef struct {
    char text[1024];
} lf_losses;

void lf_add_loss(lf_losses *losses, const char *format, ...) LF_PRINTF(2);

// Before the muxer starts. `stream` is the output's video, or null for images and cameras, and
// `start` is where the output begins in the input.
bool lf_carry_side_data(const lf_source_info *source, const lf_adapter *adapter,
                        enum AVCodecID codec, const lf_muxer *muxer, AVStream *stream, double start,
                        lf_losses *losses, lf_error *error);

// Removes from a frame what describes only the old stream; some of it would turn the picture again.
void lf_drop_stale_side_data(AVFrame *frame, const lf_adapter *adapter);
