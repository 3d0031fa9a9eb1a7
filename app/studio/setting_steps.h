// The values that a setting goes through when it is stepped or dragged, and not typed.
#pragma once

#include "filter/step.h"

enum { PALETTE_SIZE = 10 };

// 0xRRGGBB, or LF_COLOR_AUTO.
extern const int palette[PALETTE_SIZE];

// A number is first rounded to the nearest step. Colours and choices move by one at most.
double setting_step(const lf_parameter *setting, double value, int steps);
