#pragma once

#include "frame/format.h"
#include "media/compat.h"

// It borrows the pixels, which have their time.
static inline lf_timed_frame lf_timed_frame_of(const AVFrame *pixels, int64_t index)
{
    const double tick = pixels->time_base.num > 0 ? av_q2d(pixels->time_base) : 0;
    return (lf_timed_frame){pixels, index, lf_frame_time(pixels),
                            (double)LF_FRAME_DURATION(pixels) * tick};
}
