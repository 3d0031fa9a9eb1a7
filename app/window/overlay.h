// What is drawn over the picture: the regions' scores, the split's line, messages and the key list.
#pragma once

#include "window/canvas.h"
#include "window/picture.h"

void overlay_draw_scores(canvas *drawing, const picture *video, const lf_region *regions,
                         int count);
void overlay_draw_selection(canvas *drawing, SDL_FRect pixels);
void overlay_draw_message(canvas *drawing, SDL_FPoint window, const char *text);
void overlay_draw_split(canvas *drawing, const picture *video, float split, bool labelled);
void overlay_draw_recording(canvas *drawing, double seconds);

// Returns its area.
SDL_FRect overlay_draw_help(canvas *drawing, SDL_FPoint window);

// Across the middle, where it cannot be overlooked.
void overlay_draw_banner(canvas *drawing, SDL_FPoint window, const char *heading, const char *text);

// The first lines of `text`, under a heading that says what is running instead.
void overlay_draw_complaint(canvas *drawing, SDL_FPoint window, const char *text,
                            const char *outcome);
