// One template with all the sizes at which it may appear. A size is made when it is first needed.
#pragma once

#include "device/functions.h"
#include "search/resize.h"

#include <stdatomic.h>

typedef struct {
    lf_pattern pattern;
    lf_weights weights;
    lf_blocks split;    // if that suits it
    lf_rect core;       // without its transparent margin
    uint8_t *chroma[2]; // only if colours are matched
} lf_sized;

typedef struct {
    const lf_template *image;
    lf_search_options options;
    const lf_cpu_functions *functions; // that its weights are for
    lf_rect core;                      // of the image, without its transparent margin
    int shortest, longest;             // the range of lengths
    double step;                       // between the lengths that the backend searches for
    double halfway_score;              // of the template against itself, half a step larger
    lf_sized *_Atomic *sizes; // two for each length, from the shortest: see lf_template_other_rect
    _Atomic int64_t pixels;   // that they hold
} lf_scaled_template;

// The options have their area filled in. Warns if the floor cuts the range short.
bool lf_scaled_template_init(lf_scaled_template *scaled, const lf_template *image,
                             const lf_cpu_functions *functions, const lf_search_options *options,
                             lf_error *omission, lf_error *error);
void lf_scaled_template_free(lf_scaled_template *scaled);

static inline bool lf_scaled_template_varies(const lf_scaled_template *scaled)
{
    return scaled->shortest < scaled->longest;
}

// The part of an instance's bounds that lies within the margin.
lf_rect lf_scaled_template_core(const lf_scaled_template *scaled, lf_rect bounds);

// Whether that is one of its sizes.
bool lf_scaled_template_has(const lf_scaled_template *scaled, lf_rect size);

// The lengths for the backend, in rising order: pass 0 for the first. 0 follows the last.
int lf_scaled_template_next_length(const lf_scaled_template *scaled, int length);

// From any thread. Null for want of memory.
const lf_sized *lf_scaled_template_sized(lf_scaled_template *scaled, lf_rect size);

// While no size is in use: forgets them if they have come to take more than this.
void lf_scaled_template_trim(lf_scaled_template *scaled, int64_t most_pixels);
