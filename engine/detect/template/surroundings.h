// The gray levels around one place of a frame, on the host, and a template's exact scores there.
// Those of different places can be used at the same time.
#pragma once

#include "detect/template/scaled_template.h"

typedef struct {
    const AVFrame *frame;
    lf_rect search_area; // what may be looked at
    lf_method method;
    lf_scaled_template *scaled;
    int shortest, longest; // the lengths that may be tried, within the template's
    bool partial;          // a box may reach out of the search area by up to half its own
} lf_surroundings_options;

typedef struct {
    lf_rect box;
    int64_t reading;
    double score;
} lf_known_score;

// It begins as all zeros, and serves one place after another.
typedef struct {
    lf_surroundings_options options;
    lf_rect area; // that `levels` holds
    int stride;
    uint8_t *levels;
    int filler; // the level outside the search area, which no score depends on
    bool is_integrated;
    lf_integral integral;
    // Of the levels and the mask of the size that last reached out of the search area.
    const lf_sized *cut_size;
    lf_integral cut_levels, cut_mask;
    int64_t reading;            // counts the places
    lf_known_score known[2048]; // refining comes back to the same boxes
    lf_scratch_block level_block, bound_block;
    bool out_of_memory; // for good; every score is then minus infinity
} lf_surroundings;

void lf_surroundings_free(lf_surroundings *around);

// Reads the pixels around a box, for the present options. No box further than `reach` from it has a
// score.
void lf_surroundings_read(lf_surroundings *around, lf_rect box, int reach);

// Null for want of memory.
const lf_sized *lf_surroundings_sized(lf_surroundings *around, lf_rect size);

// Makes further scores cheaper, at the price of about twenty.
void lf_surroundings_expect_many(lf_surroundings *around, const lf_sized *sized);

// Minus infinity for a place that may not be tried.
double lf_surroundings_score(lf_surroundings *around, const lf_sized *sized, lf_rect box);

// Places a step apart, in a square.
typedef struct {
    lf_rect first;
    int step, side;
} lf_grid;

static inline lf_rect lf_grid_place(lf_grid grid, int index)
{
    return (lf_rect){grid.first.x + index % grid.side * grid.step,
                     grid.first.y + index / grid.side * grid.step, grid.first.w, grid.first.h};
}

// What the score cannot exceed at each place, until the next call; null if that is not known.
const float *lf_surroundings_bound(lf_surroundings *around, const lf_sized *sized, lf_grid grid);

// It needs no reading.
bool lf_surroundings_match_color(lf_surroundings *around, lf_rect box);
