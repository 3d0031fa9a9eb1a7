// Where filters that move the picture take its parts, so that regions can go with them.
#pragma once

#include "filter/chain.h"
#include "frame/quad.h"

// Whether the step moves the whole picture.
static inline bool lf_step_moves_all(const lf_step *step)
{
    return (step->filter->traits & LF_MOVES) && step->on <= LF_ON_ALL;
}

// All that shows anything of a rectangle of the source, when the step at `index` gets the picture.
lf_rect lf_chain_move_rect(const lf_chain *chain, int index, const lf_format *format, lf_rect rect);

// The same for a quadrilateral. Unless it `covers`, it is only where its corners go.
lf_quad lf_chain_move_quad(const lf_chain *chain, int index, const lf_format *format, lf_quad quad,
                           bool covers);

// One side of a picture: the place n shows another picture at origin + n * step, between samples.
typedef struct {
    double origin, step;
} lf_axis;

// From the picture that the step at `index` gets to the source.
lf_axis lf_chain_source_axis(const lf_chain *chain, int index, const lf_format *format,
                             bool across);

// For a step that moves: the column, or else the row, of its input that lies nearest to what this
// one of its result shows.
int lf_step_origin(const lf_step *step, const lf_format *format, bool across, int index);
