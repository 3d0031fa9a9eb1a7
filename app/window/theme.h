// The overlay's colours, as 0xRRGGBBAA, and its spacing.
#pragma once

#include <stdint.h>

static const uint32_t backdrop = 0x0c0f17e6, card = 0xffffff0f, rule = 0xffffff1f;
static const uint32_t bright = 0xf4f6fbff, dim = 0x9aa4b8ff, ink = 0x0c0f17ff;
static const uint32_t accent = 0x4fd6ffff, alarm_red = 0xff6b6bff;

static const float margin = 16, padding = 16, timings_width = 384;
