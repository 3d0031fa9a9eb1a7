// Where filters that move the picture take its parts, so that regions can go with them.
#pragma once

#include "filter/chain.h"
#include "frame/quad.h"

// Whether the step moves the whole picture.
static inline bool lf_step_moves_all(const lf_step *step)
{
    return (step->filter->traits & LF_MOVES) && !lf_step_uses_regions(step);
}

// All that shows anything of a rectangle of the source, when the step at `index` gets the picture.
lf_rect lf_chain_move_rect(const lf_chain *chain, int index, const lf_format *format, lf_rect rect);

// The same for a quadrilateral. Unless it `covers`, it is only where its corners go.
lf_quad lf_chain_move_quad(const lf_chain *chain, int index, const lf_format *format, lf_quad quad,
                           bool covers);

// For a step that moves: the column, or else the row, of its input that lies nearest to what this
// one of its result shows.
int lf_step_origin(const lf_step *step, const lf_format *format, bool across, int index);
