// Reports the user's boxes in the frames that they are for. docs/finding.md has the rules.
#pragma once

#include "detect/detector.h"

// It cannot be created if a box lies outside the picture, or the boxes contradict each other.
extern const lf_detector_kind lf_box_detector;
