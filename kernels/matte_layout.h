// Where the people are: a grid of cells over the source frame. The host and the filters share this.
#ifndef MATTE_SIDE

#define MATTE_SIDE 256
#define MATTE_BITS 20 // of the fractions in a place on the grid

// The person's share of a pixel near a cell's centre, in 256ths, follows from the pixel's colour:
// it is offset + (y * Y + u * U + v * V) / 64, for samples of 8 bits less 128.
typedef struct {
    short y, u, v, offset;
} matte_fit;

// From a column or a row of the picture that a filter gets to one of something else.
typedef struct {
    int origin, step;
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
    const int place = axis.origin + index * axis.step, last = ((MATTE_SIDE - 1) << MATTE_BITS) - 1;
    return place < 0 ? 0 : place > last ? last : place;
}

#endif
