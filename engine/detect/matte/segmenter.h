// Makes each frame's matte (filter/matte.h) from Google's selfie segmentation. It steadies the
// model's mask where the picture stands still, and fits it to the picture's colours.
#pragma once

#include "device/hardware.h"

typedef struct lf_segmenter lf_segmenter;

lf_segmenter *lf_segmenter_create(const lf_hardware *hardware, lf_error *error);
void lf_segmenter_destroy(lf_segmenter **segmenter);

// A new one. If the frame `follows` the last one, or is that again, it is steadied by that.
AVBufferRef *lf_segmenter_run(lf_segmenter *segmenter, const lf_timed_frame *frame, bool follows,
                              lf_stage_times *times, lf_error *error);
