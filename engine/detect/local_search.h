// Exact scores around one place of a frame, on the host: what refines a match's size and follows a
// fading one. Searches of different places can run at the same time.
#pragma once

#include "detect/scaled_template.h"
#include "frame/region.h"

typedef struct {
    const lf_cpu_functions *functions;
    const AVFrame *frame;
    lf_rect search_area; // what may be looked at
    lf_method method;
    lf_scaled_template *scaled;
    int shortest, longest; // the lengths that may be tried, within the template's
    bool partial;          // a box may reach out of the search area by up to half its own
} lf_local_search_options;

typedef struct {
    lf_local_search_options options;
    lf_rect area; // that `levels` holds; zeros outside the search area
    int stride;
    uint8_t *levels;
    lf_integral integral; // of the levels, once enough places are to be tried
    // Of the levels and the mask of the size that last reached out of the search area.
    const lf_sized *cut_size;
    lf_integral cut_levels, cut_mask;
    bool out_of_memory;
} lf_local_search;

// Reads the pixels around a box. No box will be tried further than `reach` from it.
void lf_local_search_open(lf_local_search *search, lf_rect box, int reach);

// False if memory ran out on the way.
bool lf_local_search_close(lf_local_search *search);

// The best place for a box of this size, at most `radius` away in x and in y. If that
// scores under `wanted`, the result may be another that does.
lf_region lf_local_search_around(lf_local_search *search, lf_region box, int radius, double wanted);

// Climbs in place and size, in strides that halve down to one pixel. It gives up when the score is
// further under `wanted` than `allowance`, which halves with them.
lf_region lf_local_search_refine(lf_local_search *search, lf_region box, int stride, double wanted,
                                 double allowance);

// 1 for equal chroma, about 0 for gray against colour, and less for opposite hues.
double lf_local_search_color_score(lf_local_search *search, lf_rect box);
