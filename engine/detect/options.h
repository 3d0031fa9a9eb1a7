// What to look for in frames. Each kind of detector has its part.
#pragma once

#include "detect/boxes.h"
#include "search/template.h"

enum { LF_MAX_LABELS = LF_MAX_TEMPLATES + 1 + LF_MAX_BOX_NAMES };

// See lf_detectors_id_series.
enum { LF_FACE_SERIES, LF_TEMPLATE_SERIES, LF_BOX_SERIES, LF_ID_SERIES };
#define LF_IDS_IN_SERIES INT64_C(1000000000)

typedef struct {
    lf_templates templates; // detectors keep a copy
    lf_search_options search;
    const lf_boxes *boxes; // likewise; null for none
} lf_detection_options;

// The first so many labels are of what is searched for, and the rest of boxes.
static inline int lf_sought_labels(const lf_detection_options *options)
{
    return options->templates.count + options->search.faces.is_on;
}
