// What comes before and after the face model: its input gets more contrast where it has little, and
// its outputs become boxes. The host and the device share this.
#ifndef CELL_SIDE

#ifndef __OPENCL_VERSION__
#include "kernels/portable.h"
#endif

// The input is divided into square cells. The model's coarsest stride is the same.
#define CELL_SIDE 32

// On a device: the work items that measure a cell, and the rows that one of them stretches.
#define MOST_CELL_ITEMS 128
#define STRETCHED_ROWS 8

// The model loses faces whose levels span less than about 50. Wherever the levels around a place
// span less than WANTED_RANGE they are stretched to that, and all else is left as it is.
#define WANTED_RANGE 96.0f
#define MOST_GAIN 24.0f

typedef struct {
    float low, high; // of all three channels
} level_range;

typedef struct {
    float gain, offset;
} level_map;

static inline float lower(float a, float b)
{
    return a < b ? a : b;
}

static inline float higher(float a, float b)
{
    return a > b ? a : b;
}

static inline level_range joined(level_range a, level_range b)
{
    const level_range both = {lower(a.low, b.low), higher(a.high, b.high)};
    return both;
}

// For the top left corner of a cell, from the four cells that meet there. The levels keep their
// place between black and white. The map suits all four cells, so no blend of a cell's corners can
// take a level out of range.
static inline level_map map_at_corner(IN_GLOBAL_MEMORY const level_range *cells, int columns,
                                      int rows, int column, int row)
{
    const int left = column > 0 ? column - 1 : 0, right = column < columns ? column : columns - 1,
              above = (row > 0 ? row - 1 : 0) * columns,
              below = (row < rows ? row : rows - 1) * columns;
    const level_range range = joined(joined(cells[above + left], cells[above + right]),
                                     joined(cells[below + left], cells[below + right]));
    const float span = range.high - range.low;
    level_map map = {1, 0};
    if (span < WANTED_RANGE) {
        map.gain = WANTED_RANGE / higher(span, WANTED_RANGE / MOST_GAIN);
        map.offset = range.low * ((255 - map.gain * span) / (255 - span) - map.gain);
    }
    return map;
}

// `place` is a pixel's column or row in its cell.
static inline level_map blend_maps(level_map from, level_map to, int place)
{
    const float share = ((float)place + 0.5f) / CELL_SIDE;
    const level_map map = {from.gain + share * (to.gain - from.gain),
                           from.offset + share * (to.offset - from.offset)};
    return map;
}

// The model has three grids of anchors, with strides of 8, 16 and 32 pixels.
#define GRIDS 3

typedef struct {
    int sheet, picture;        // of the input
    int anchor;                // that gave it; no two of a sheet have the same
    float x, y, width, height; // its centre and its sides, in the picture's pixels
    float score;
} face_box;

// A score that is not a number is not too faint, so that the host gets to see it.
static inline bool is_too_faint(float class_score, float object_score, float min_score)
{
    return class_score * object_score < min_score * min_score;
}

// `index` is the anchor's within its grid, and `width` and `height` are those of a picture.
static inline face_box decode_box(float class_score, float object_score,
                                  IN_GLOBAL_MEMORY const float *offsets, int sheet, int grid,
                                  int index, int width, int height)
{
    const int stride = 8 << grid, columns = width / stride, rows = height / stride,
              column = index % columns, row = index / columns % rows;
    const face_box box = {sheet,
                          index / (columns * rows),
                          GRIDS * index + grid,
                          ((float)column + offsets[0]) * (float)stride,
                          ((float)row + offsets[1]) * (float)stride,
                          expf(offsets[2]) * (float)stride,
                          expf(offsets[3]) * (float)stride,
                          sqrtf(class_score * object_score)};
    return box;
}

#endif
