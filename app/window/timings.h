// The overlay's panel that sets the two backends' frame times side by side.
#pragma once

#include "window/canvas.h"
#include "window/meter.h"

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
