#include "search/cpu/layer.h"

#include "frame/colors.h"

bool lf_cpu_layer_init(lf_cpu_layer *layer, lf_size size, bool finds_flat, lf_error *error)
{
    const lf_cells *cells = layer->changed;
    for (int shift = 0; shift < layer->plane_count; shift++) {
        lf_plane *plane = &layer->planes[shift];
        *plane = (lf_plane){.stride = lf_round_up(size.width, 64) >> FFMAX(shift - 1, 0),
                            .size = {size.width >> shift, size.height >> shift},
                            .shift = shift};
        plane->data =
            lf_alloc((size_t)plane->stride, (size_t)(cells->rows * CHANGE_SIDE >> shift), error);
        if (!plane->data)
            return false;
    }
    return !finds_flat ||
           ((layer->sums = lf_alloc(lf_cells_count(cells), sizeof *layer->sums, error)) &&
            (layer->integral = lf_alloc((size_t)(cells->columns + 1) * (size_t)(cells->rows + 1),
                                        sizeof *layer->integral, error)));
}

void lf_cpu_layer_free(lf_cpu_layer *layer)
{
    for (int shift = 0; shift < LF_SHIFTS; shift++)
        free(layer->planes[shift].data);
    free(layer->sums);
    free(layer->integral);
}

static uint8_t *row_of(const lf_plane *plane, int y)
{
    return plane->data + y * plane->stride;
}

// Into `levels`, unless the frame has them as they are.
static const uint8_t *read_row(const lf_cpu_layer *self, uint8_t *levels, int y)
{
    const lf_rect area = self->plan->search_area;
    const lf_format *format = &self->plan->format;
    if (!self->finer && format->full_range && format->sample_size == 1)
        return lf_sample_address(self->frame, format, 0, area.x, area.y + y);
    if (self->finer) {
        const lf_plane *finer = &self->finer->planes[0];
        self->functions->level->halve(levels, row_of(finer, 2 * y), finer->stride,
                                      self->planes[0].size.width);
    } else {
        lf_read_gray_levels(self->functions->simd, levels, 0, self->frame, format,
                            (lf_rect){area.x, area.y + y, area.w, 1});
    }
    return levels;
}

static bool take_levels(const lf_cpu_layer *self, int band)
{
    const lf_plane *plane = &self->planes[0];
    uint8_t fresh[LF_MAX_SIDE];
    uint64_t differences[LF_MAX_SIDE / sizeof(uint64_t)];
    _Static_assert(CHANGE_SIDE == 2 * sizeof *differences, "two words for each cell");
    memset(differences, 0, (size_t)plane->stride);
    for (int y = band * CHANGE_SIDE; y < FFMIN((band + 1) * CHANGE_SIDE, plane->size.height); y++)
        self->functions->level->replace(row_of(plane, y), read_row(self, fresh, y),
                                        (uint8_t *)differences, plane->size.width);
    uint8_t *flags = &self->changed->flags[(ptrdiff_t)band * self->changed->columns], any = 0;
    for (ptrdiff_t x = 0; x < self->changed->columns; x++)
        any |= flags[x] = (differences[2 * x] | differences[2 * x + 1]) != 0;
    return any;
}

static void update_band(void *context, int band, int thread)
{
    (void)thread;
    const lf_cpu_layer *self = context;
    const lf_level_functions *functions = self->functions->level;
    if (!take_levels(self, band))
        return;
    const lf_plane *planes = self->planes;
    const int columns = self->changed->columns;
    if (self->sums)
        functions->sum_cells(&self->sums[(ptrdiff_t)band * columns],
                             row_of(planes, band * CHANGE_SIDE), planes->stride, columns);
    for (int shift = 1; shift < self->plane_count; shift++) {
        const lf_plane *finer = &planes[shift - 1];
        for (int rows = CHANGE_SIDE >> shift, y = band * rows; y < (band + 1) * rows; y++)
            functions->coarsen((uint16_t *)row_of(&planes[shift], y), row_of(finer, 2 * y),
                               finer->stride, (int)planes[shift].stride / 2, shift > 1);
    }
}

void lf_cpu_layer_update(lf_cpu_layer *layer, const AVFrame *frame, lf_workers *workers)
{
    const int columns = layer->changed->columns, rows = layer->changed->rows;
    layer->frame = frame;
    lf_workers_run(workers, update_band, layer, rows);
    for (ptrdiff_t y = 0; layer->sums && y < rows; y++) {
        const lf_cell_sums *own = &layer->sums[y * columns];
        lf_cell_sums *above = &layer->integral[y * (columns + 1) + 1], *below = above + columns + 1;
        lf_cell_sums row = {0};
        for (int x = 0; x < columns; x++) {
            row = (lf_cell_sums){row.sum + own[x].sum, row.squares + own[x].squares};
            below[x] = (lf_cell_sums){above[x].sum + row.sum, above[x].squares + row.squares};
        }
    }
}

// No part of these cells has more energy than the whole, so under `count` any window is flat.
static bool is_flat(const lf_cpu_layer *self, lf_rect cells, double count)
{
    const ptrdiff_t stride = self->changed->columns + 1;
    const lf_cell_sums *top = &self->integral[cells.y * stride + cells.x],
                       *bottom = top + cells.h * stride;
    const double sum = (double)(top->sum - top[cells.w].sum - bottom->sum + bottom[cells.w].sum);
    const double squares =
        (double)(top->squares - top[cells.w].squares - bottom->squares + bottom[cells.w].squares);
    const lf_size size = self->planes[0].size;
    const double pixels = (double)FFMIN(cells.w * CHANGE_SIDE, size.width - cells.x * CHANGE_SIDE) *
                          FFMIN(cells.h * CHANGE_SIDE, size.height - cells.y * CHANGE_SIDE);
    return (squares + 1 - count) * pixels < sum * sum;
}

void lf_cpu_layer_sift(const lf_cpu_layer *layer, const lf_pattern *pattern, lf_method method,
                       const lf_cells *cells, lf_cells *rest)
{
    const lf_size positions = lf_positions_of(pattern, layer->planes[0].size);
    const int columns = lf_divide_up(positions.width, CHANGE_SIDE),
              rows = lf_divide_up(positions.height, CHANGE_SIDE);
    const int across = lf_divide_up(pattern->width - 1, CHANGE_SIDE) + 1,
              down = lf_divide_up(pattern->height - 1, CHANGE_SIDE) + 1;
    memset(rest->flags, 0, lf_cells_count(rest));
    for (int y = 0; y < rows; y++) {
        const uint8_t *from = &cells->flags[(ptrdiff_t)y * cells->columns];
        uint8_t *to = &rest->flags[(ptrdiff_t)y * cells->columns];
        if (!memchr(from, 1, (size_t)columns))
            continue;
        for (int x = 0; x < columns; x++)
            to[x] = from[x] &&
                    !(method == LF_NCC && is_flat(layer,
                                                  (lf_rect){x, y, FFMIN(across, cells->columns - x),
                                                            FFMIN(down, cells->rows - y)},
                                                  (double)pattern->count));
    }
}
