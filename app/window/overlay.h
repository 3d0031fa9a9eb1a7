// What is drawn over the picture: the timing panel, the boxes' scores, messages and the key list.
#pragma once

#include "window/canvas.h"
#include "window/meter.h"
#include "window/picture.h"

typedef enum { SIDE_CPU, SIDE_GPU, SIDE_COUNT } side_index;

typedef struct {
    const char *title; // "GPU" only for a real one
    const char *device;
    const char *status; // in place of a time, or null
    const meter *meter;
} overlay_side;

typedef struct {
    overlay_side sides[SIDE_COUNT];
    side_index active;
    bool shares, unfused, paused;
    double fps, present_ms;
    double delay_ms; // from capture to screen; 0 if it is not known
    long dropped;
    const lf_chain *chain;
    const char *hint;
} overlay_panel;

void overlay_draw_panel(canvas *drawing, const overlay_panel *panel);
void overlay_draw_scores(canvas *drawing, const picture *video, const lf_boxes *boxes);
void overlay_draw_selection(canvas *drawing, SDL_FRect pixels);
void overlay_draw_message(canvas *drawing, SDL_FPoint window, const char *text);
void overlay_draw_help(canvas *drawing, SDL_FPoint window);
void overlay_draw_split(canvas *drawing, const picture *video, float split, bool labelled);
void overlay_draw_recording(canvas *drawing, double seconds);

// The first lines of `text`, under a heading that says what is running instead.
void overlay_draw_complaint(canvas *drawing, SDL_FPoint window, const char *text,
                            const char *outcome);
