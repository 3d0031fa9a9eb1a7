// Where the people are: a grid of cells over the source frame. The host and the kernels share this.
#ifndef MATTE_SIDE

#define MATTE_SIDE \
    256 // cells at most along the frame's shorter side, and twice that along the other
#define MATTE_MOST_CELLS (2 * MATTE_SIDE * MATTE_SIDE)
#define MATTE_BITS 20 // of the fractions in a place on the grid

// The kinds of what lies between a cell's centre and those of the next to the right and below. The
// two pure kinds share no bit.
#define MATTE_EDGE 0
#define MATTE_BACKGROUND 1
#define MATTE_PERSON 2

#ifndef __OPENCL_VERSION__
#include "kernels/portable.h"
#endif

// The person's share of a pixel near a cell's centre, in 256ths, follows from the pixel's colour:
// it is offset + (y * Y + u * U + v * V) / 64, for samples of 8 bits less 128.
typedef struct {
    short y, u, v, offset;
} matte_fit;

// Each array goes row by row, without gaps.
typedef struct {
    matte_fit fits[MATTE_MOST_CELLS];
    short plain[MATTE_MOST_CELLS]; // the mask alone, as offsets that ignore the colours
    unsigned char kinds[MATTE_MOST_CELLS];
} matte_cells;

// From a column or a row of the picture that a filter gets to one of something else, which has
// `length` of them.
typedef struct {
    int origin, step, length;
} matte_axis;

typedef struct {
    int offset, width, height;             // of its data, as for any asset
    matte_axis across, down;               // to the grid, whose cells' centres are whole numbers
    matte_axis source_across, source_down; // with 16 bits of fraction
    int is_on_person;
} matte_parameter;

// It lies between the cell of its whole part and the next.
static inline int matte_place(matte_axis axis, int index)
{
    const int place = axis.origin + index * axis.step, last = ((axis.length - 1) << MATTE_BITS) - 1;
    return place < 0 ? 0 : place > last ? last : place;
}

#endif
