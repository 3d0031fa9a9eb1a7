// What is drawn on the picture and moves with it: the regions' scores, and the split's line.
#pragma once

#include "window/window.h"

void overlay_draw_scores(window *self);
void overlay_draw_split(window *self);
