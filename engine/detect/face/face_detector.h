// Finds faces with YuNet, and reports the heads around them.
#pragma once

#include "detect/detector.h"

extern const lf_detector_kind lf_face_detector;
