// From templates to regions: decides which patterns the backend searches for, and judges its peaks.
// All of that happens on the host, the same whatever the backend.
#pragma once

#include "detect/detector.h"

// It cannot be created if a template does not fit into the picture.
extern const lf_detector_kind lf_template_detector;
