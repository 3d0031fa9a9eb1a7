// What to look for in frames. Each kind of detector has its part.
#pragma once

#include "detect/boxes.h"
#include "search/template.h"

enum { LF_MAX_LABELS = LF_MAX_TEMPLATES + LF_MAX_BOX_NAMES };

typedef struct {
    lf_templates templates; // detectors keep a copy
    lf_search_options search;
    const lf_boxes *boxes; // likewise; null for none
} lf_detection_options;
