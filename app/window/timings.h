// The overlay's panel that sets the two backends' frame times side by side.
#pragma once

#include "studio/view.h"
#include "window/canvas.h"

// `delay_ms` runs from capture to screen, and is 0 if it is not known. Returns the panel's area.
SDL_FRect timings_draw(canvas *drawing, const studio_view *view, double present_ms,
                       double delay_ms);
