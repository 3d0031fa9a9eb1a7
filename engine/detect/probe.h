// Exact scores around one place of a frame, on the host: what refines a match's size and follows a
// fading one. Probes of different places can run at the same time.
#pragma once

#include "detect/target.h"
#include "search/box.h"

// Fill in the first block and leave the rest zero.
typedef struct {
    const lf_cpu_functions *functions;
    const AVFrame *frame;
    lf_rect region; // what may be looked at
    lf_method method;
    lf_target *target;
    int shortest, longest; // the lengths that may be tried, within the target's
    bool partial;          // a box may reach out of the region by up to half its area

    lf_rect area; // that `levels` holds; zeros outside the region
    int stride;
    uint8_t *levels;
    bool out_of_memory;
} lf_probe;

// Reads the pixels around a box. No box will be tried further than `reach` from it.
void lf_probe_open(lf_probe *probe, lf_rect box, int reach);

// False if memory ran out on the way.
bool lf_probe_close(lf_probe *probe);

// The best place for a box of this size, at most `radius` away in x and in y.
lf_box lf_probe_around(lf_probe *probe, lf_box box, int radius);

// Climbs in place and size, in strides that halve down to one pixel. It gives up when the score is
// further under `wanted` than `allowance`, which halves with them.
lf_box lf_probe_refine(lf_probe *probe, lf_box box, int stride, double wanted, double allowance);

// 1 for equal chroma, about 0 for gray against colour, and less for opposite hues.
double lf_probe_color_score(lf_probe *probe, lf_rect box);
