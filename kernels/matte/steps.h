// What a step of a chain makes of the matte. The host and the device share this, and it is all in
// integers, so that they agree. It follows matte_layout.h.
#ifndef MIRROR_REACH

// Distances between cells are in a unit of which `clear` reaches this many.
#define MIRROR_REACH 4096

typedef struct {
    matte_axis across, down; // to the grid
    int kinds;               // a bit for each kind of cell in which the step applies
    // For `clear`, a cell's width and height: as distances, and in 256ths of the step's pixels. The
    // latter are negative after a flip.
    int distance_across, distance_down, pixels_across, pixels_down;
    // For `blend`, the number of rectangles of cells that follow this in the table, each as x, y,
    // width and height. They get the plain mask in place of their fits.
    int hidden_count;
} matte_step;

// In pixels, from where `clear` writes to where it reads.
typedef struct {
    short right, down;
} mirror_offset;

// The fewest rows that are out of reach.
static inline int rows_beyond_reach(matte_step step)
{
    return MIRROR_REACH / step.distance_down + 1;
}

static inline short offset_in_pixels(int cells, int pixels_of_cell)
{
    const int pixels = cells * pixels_of_cell / 256;
    return (short)(pixels < -16384 ? -16384 : pixels > 16384 ? 16384 : pixels);
}

// The second pass of an exact Euclidean distance transform. The first has filled `downs` with the
// way from each cell to the nearest background in its column, the upper one of two, or with
// rows_beyond_reach if none is nearer. A cell with no background in reach stays as it is.
static inline mirror_offset mirror_offset_of(IN_GLOBAL_MEMORY const unsigned char *kinds,
                                             IN_GLOBAL_MEMORY const short *downs, matte_step step,
                                             int x, int y)
{
    const int columns = step.across.length;
    IN_GLOBAL_MEMORY const short *row = &downs[y * columns];
    const int unit_across = step.distance_across * step.distance_across,
              unit_down = step.distance_down * step.distance_down;
    int best = MIRROR_REACH * MIRROR_REACH + 1, nearest = -1;
    // A column beyond the grid stands for the last one, which has been tried by then.
    for (int away = 0; away < columns && away * away * unit_across < best; away++) {
        const int before = x > away ? x - away : 0,
                  after = x + away < columns ? x + away : columns - 1,
                  first = row[before] * row[before], second = row[after] * row[after],
                  square =
                      away * away * unit_across + (second < first ? second : first) * unit_down;
        nearest = square >= best ? nearest : second < first ? after : before;
        best = square < best ? square : best;
    }
    const int right = nearest < 0 ? 0 : nearest - x, down = nearest < 0 ? 0 : row[nearest];
    // Twice the way leads to the mirror image, which flickers less than a repeated edge.
    const int far_x = x + 2 * right, far_y = y + 2 * down;
    const int times = far_x >= 0 && far_x < columns && far_y >= 0 && far_y < step.down.length &&
                              kinds[far_y * columns + far_x] == MATTE_BACKGROUND
                          ? 2
                          : 1;
    const mirror_offset offset = {offset_in_pixels(times * right, step.pixels_across),
                                  offset_in_pixels(times * down, step.pixels_down)};
    return offset;
}

#endif
