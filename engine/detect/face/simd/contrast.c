#include "detect/face/contrast.h"

#include "core/simd/vector.h"

static float *line_of(const lf_stretching *self, int task, int channel, int y)
{
    const ptrdiff_t plane = 3 * (task / self->rows) + channel;
    return &self->values[(plane * self->size.height + task % self->rows * CELL_SIDE + y) *
                         self->size.width];
}

static void widen(float *restrict lows, float *restrict highs, const float *restrict levels)
{
    for (int x = 0; x < CELL_SIDE; x++) {
        lows[x] = lower(lows[x], levels[x]);
        highs[x] = higher(highs[x], levels[x]);
    }
}

static void measure_row(void *context, int task, int thread)
{
    (void)thread;
    const lf_stretching *self = context;
    for (int column = 0; column < self->columns; column++) {
        float lows[CELL_SIDE], highs[CELL_SIDE] = {0};
        memcpy(lows, line_of(self, task, 0, 0) + column * CELL_SIDE, sizeof lows);
        for (int channel = 0; channel < 3; channel++) {
            const float *first = line_of(self, task, channel, 0) + column * CELL_SIDE;
            for (ptrdiff_t y = 0; y < CELL_SIDE; y++)
                widen(lows, highs, first + y * self->size.width);
        }
        level_range range = {255, 0};
        for (int x = 0; x < CELL_SIDE; x++)
            range = joined(range, (level_range){lows[x], highs[x]});
        self->ranges[task * self->columns + column] = range;
    }
}

static void stretch_row(void *context, int task, int thread)
{
    (void)thread;
    const lf_stretching *self = context;
    const int row = task % self->rows;
    const level_range *cells = &self->ranges[(ptrdiff_t)(task - row) * self->columns];
    for (int column = 0; column < self->columns; column++) {
        level_map corners[4];
        bool changes = false;
        for (int i = 0; i < 4; i++) {
            corners[i] =
                map_at_corner(cells, self->columns, self->rows, column + i % 2, row + i / 2);
            changes |= corners[i].gain > 1;
        }
        for (int channel = 0; changes && channel < 3; channel++) {
            float *levels = line_of(self, task, channel, 0) + column * CELL_SIDE;
            for (int y = 0; y < CELL_SIDE; y++, levels += self->size.width) {
                const level_map left = blend_maps(corners[0], corners[2], y),
                                right = blend_maps(corners[1], corners[3], y);
                for (int x = 0; x < CELL_SIDE; x++) {
                    const level_map map = blend_maps(left, right, x);
                    levels[x] = levels[x] * map.gain + map.offset;
                }
            }
        }
    }
}

const lf_contrast_functions FOR_THIS_ISA(lf_contrast_functions_) = {measure_row, stretch_row};
