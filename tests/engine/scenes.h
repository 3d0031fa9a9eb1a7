// Pictures chosen to break a search, patterns cut from them, and the comparison of peaks.
#pragma once

#include "support.h"

typedef enum {
    NOISE,
    SMOOTH,
    LINES,
    CHECKERBOARD,
    LOW_CONTRAST,
    SATURATED,
    REPEATED,
    PLATEAUS,
    CLOUDS,
    CONTENT_COUNT
} content;

enum { MAX_PATTERNS = 3 };

AVFrame *make_scene(content kind, int width, int height);

// A piece of the frame with a few pixels changed, and perhaps with holes.
lf_pattern cut_pattern(const AVFrame *frame, int width, int height, bool masked);

// Replaces MAX_PATTERNS lists by the peaks, in the order of their places.
lf_stage_times search(lf_searcher *searcher, const AVFrame *frame, double min_score,
                      lf_peaks *peaks);

// That `found` has just those of `all` that reach the limit.
void assert_peaks_from(const lf_peaks *all, double min_score, const lf_peaks *found,
                       const char *context);

// Every searcher against the reference. The limits include a peak's very score, and the next number
// above it.
void assert_backends_agree(const AVFrame *frame, const lf_search_plan *plan, int round);
