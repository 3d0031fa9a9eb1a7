#pragma once

#include "frame/format.h"

// The lowest gray level of the brighter class, from the count of each of the 256.
int lf_otsu_level(const uint32_t *counts);
