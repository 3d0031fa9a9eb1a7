// Finds the templates, in every way in which the frames may show them.
#pragma once

#include "detect/detector.h"

// It cannot be created if a template does not fit into the picture, or does not suit its method.
extern const lf_detector_kind lf_template_detector;
