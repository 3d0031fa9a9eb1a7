// Finds the scene cuts in a sequence of frames.
#pragma once

#include "frame/thumbnail.h"
#include "timeline/timeline.h"

enum { LF_DISSOLVE_FRAMES = 25 };

// All that it needs of a frame's pixels.
typedef struct {
    lf_thumbnail means, points;
} lf_cut_sample;

bool lf_cut_sample_take(lf_cut_sample *sample, const AVFrame *frame, lf_error *error);

// All zeros is a fresh one.
typedef struct {
    int64_t frames;
    lf_thumbnail last;
    double usual_change; // the highest of the last few frames
    // Single pixels of the last frames, at no more than about 30 a second.
    lf_thumbnail points[LF_DISSOLVE_FRAMES];
    int64_t point_frames;
    double point_time;
} lf_cut_finder;

// What lies between the last frame that it was given and this one.
lf_transition lf_cut_finder_next(lf_cut_finder *finder, const lf_cut_sample *sample, double time);

static inline void lf_cut_finder_reset(lf_cut_finder *finder)
{
    finder->frames = finder->point_frames = 0;
}
