// A template with a cache of its resized copies. A length is the longer side of such a copy.
#pragma once

#include "search/cpu/functions.h"
#include "search/resize.h"

#include <stdatomic.h>

typedef struct {
    lf_pattern pattern;
    lf_weights weights;
    lf_blocks split;    // if lf_blocks_suit the pattern
    lf_rect core;       // without its transparent margin
    uint8_t *chroma[2]; // only if colours are matched
} lf_sized;

typedef struct {
    const lf_template *image;
    lf_search_options options;
    const lf_search_functions *functions; // for which the weights are laid out
    lf_rect core;                         // of the image, without its transparent margin
    int shortest, longest;                // the range of lengths
    double step;                          // the ratio between the lengths that the backend tries
    double halfway_score;                 // of the template against itself, half a step larger
    lf_sized *_Atomic *sizes; // two for each length, from the shortest: see lf_template_other_rect
    _Atomic int64_t pixels;   // in all the cached sizes
} lf_scaled_template;

// The options have their area filled in. See lf_template_lengths for `omission`.
bool lf_scaled_template_init(lf_scaled_template *scaled, const lf_template *image,
                             const lf_search_functions *functions, const lf_search_options *options,
                             lf_error *omission, lf_error *error);
void lf_scaled_template_free(lf_scaled_template *scaled);

static inline bool lf_scaled_template_varies(const lf_scaled_template *scaled)
{
    return scaled->shortest < scaled->longest;
}

// Whether an instance can have that width and height.
bool lf_scaled_template_has(const lf_scaled_template *scaled, lf_rect size);

// The lengths for the backend, in rising order: pass 0 for the first. 0 follows the last.
int lf_scaled_template_next_length(const lf_scaled_template *scaled, int length);

// Any thread may call it. Null if memory runs out.
const lf_sized *lf_scaled_template_sized(lf_scaled_template *scaled, lf_rect size);

// Empties the cache if it holds more pixels than this. No size may be in use.
void lf_scaled_template_trim(lf_scaled_template *scaled, int64_t most_pixels);
