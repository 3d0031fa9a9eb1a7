// The window's colours, as 0xRRGGBBAA, and its spacing, in the canvas's units.
#pragma once

#include <stdint.h>

// The backgrounds of a panel and of a card on it, and the colour of thin lines.
static const uint32_t backdrop = 0x0c0f17ee, card = 0xffffff0f, rule = 0xffffff1f;
// Text: the main, the secondary, and that on a light background.
static const uint32_t bright = 0xf4f6fbff, dim = 0xaab3c5ff, ink = 0x0c0f17ff,
                      disabled = 0x565d6dff;
static const uint32_t accent = 0x4fd6ffff, alarm_red = 0xff6b6bff, live_red = 0xd91f2dff;
// What is spared or comes next, and what is in doubt.
static const uint32_t go_green = 0x5fe0a0ff, amber = 0xffc24dff;

static const float margin = 16, padding = 16, gap = 8, row_height = 26, heading_height = 44;
static const float help_line_height = 17;
static const float timings_width = 384, compact_width = 264, panel_width = 336;

static inline uint32_t with_alpha(uint32_t color, uint32_t alpha)
{
    return (color & 0xffffff00) | alpha;
}
