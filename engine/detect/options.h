// What to look for in frames. Each kind of detector has its part.
#pragma once

#include "detect/boxes.h"
#include "search/score.h"
#include "search/template.h"

enum { LF_DEFAULT_MAX_HITS = 256, LF_MAX_LABELS = LF_MAX_TEMPLATES + LF_MAX_BOX_NAMES };

static inline double lf_default_min_score(lf_method method)
{
    return method == LF_SSD ? 0.95 : 0.8;
}

typedef enum {
    LF_SEARCH_EXACT, // every position
    LF_SEARCH_FAST,  // from coarse to fine
} lf_search_mode;

typedef struct {
    lf_method method;
    lf_search_mode mode;
    double min_score;
    int max_hits;     // for each template and frame
    lf_rect area;     // all zeros is the whole picture
    double scales[2]; // the smallest and the largest; zeros mean 1
    bool match_color;
    bool without_reuse; // for timing: every frame is searched in full
} lf_search_options;

typedef struct {
    lf_templates templates; // detectors keep a copy
    lf_search_options search;
    const lf_boxes *boxes; // null for none; they must outlive the detectors
} lf_detection_options;
