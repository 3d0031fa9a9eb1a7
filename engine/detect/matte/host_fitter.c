#include "detect/matte/fitter.h"

enum {
    TASK_ROWS = 16,
    MOST_COLUMNS = 2 * MATTE_SIDE,
    MOST_REACH = FFMAX(CHANGE_REACH, EDGE_REACH)
};

typedef struct {
    lf_fitter base;
    matte_grid grid;
    lf_workers *workers;
    AVBufferPool *pool;
    lf_census census;
    float mask[MATTE_MOST_CELLS];
    uint8_t changes[MATTE_MOST_CELLS], spare[MATTE_MOST_CELLS];
    // Whether a cell has a neighbour that may be person, and one that may be background.
    uint8_t near_person[MATTE_MOST_CELLS], near_background[MATTE_MOST_CELLS];
    // Of the frame that is being fitted:
    const float *colors;
    matte_cells *matte;
} fitter;

static void raise_cells(uint8_t *restrict cells, const uint8_t *restrict others, ptrdiff_t count)
{
    for (ptrdiff_t i = 0; i < count; i++)
        cells[i] = FFMAX(cells[i], others[i]);
}

// Each cell gets the highest value within `reach` cells across and down.
static inline void spread_maxima(fitter *self, uint8_t *restrict cells, int reach)
{
    const ptrdiff_t columns = self->grid.columns, count = columns * self->grid.rows;
    uint8_t *restrict across = self->spare, row[MOST_COLUMNS + 2 * MOST_REACH] = {0};
    for (ptrdiff_t first = 0; first < count; first += columns) {
        memcpy(&row[reach], &cells[first], (size_t)columns);
        for (int x = 0; x < columns; x++) {
            uint8_t highest = 0;
            for (int i = 0; i <= 2 * reach; i++)
                highest = FFMAX(highest, row[x + i]);
            across[first + x] = highest;
        }
    }
    raise_cells(cells, across, count);
    for (ptrdiff_t shift = columns; shift <= reach * columns; shift += columns) {
        raise_cells(cells, across + shift, count - shift);
        raise_cells(cells + shift, across, count - shift);
    }
}

static void find_changes(uint8_t *restrict changes, const float *restrict colors,
                         const float *restrict last_colors, int cells)
{
    for (int cell = 0; cell < cells; cell++)
        changes[cell] = (uint8_t)change_of(colors, last_colors, cells, cell);
}

static void steady_row(float *restrict mask, const float *restrict fresh,
                       const uint8_t *restrict changes, const float *restrict memories, int count)
{
    for (int x = 0; x < count; x++)
        mask[x] = steadied(mask[x], fresh[x], changes[x], memories[x]);
}

static void steady_mask(fitter *self, const lf_fitter_input *input)
{
    const matte_grid grid = self->grid;
    const float *masks = input->masks.values;
    find_changes(self->changes, input->colors.values, input->last_colors.values,
                 grid.columns * grid.rows);
    spread_maxima(self, self->changes, CHANGE_REACH);
    mask_tap taps[MOST_COLUMNS];
    int offsets[MOST_COLUMNS];
    float fresh[MOST_COLUMNS], memories[MOST_COLUMNS];
    for (int x = 0; x < grid.columns; x++) {
        taps[x] = tap_of(input->strips[LF_SHOWN_STRIP], grid, x);
        offsets[x] = tap_offset(grid, x);
        memories[x] = memory_at(input->memory, input->new_bands, x);
    }
    for (int y = 0; y < grid.rows; y++) {
        if (grid.is_tall) {
            const mask_tap tap = tap_of(input->strips[LF_SHOWN_STRIP], grid, y);
            for (int x = 0; x < grid.columns; x++) {
                fresh[x] = tapped(masks, tap, offsets[x]);
                memories[x] = memory_at(input->memory, input->new_bands, y);
            }
        } else {
            for (int x = 0, offset = tap_offset(grid, y); x < grid.columns; x++)
                fresh[x] = tapped(masks, taps[x], offset);
        }
        steady_row(&self->mask[y * grid.columns], fresh, &self->changes[y * grid.columns], memories,
                   grid.columns);
    }
}

// Neighbouring cells share the sums of their columns.
static void fit_row(fitter *self, int y)
{
    const matte_grid grid = self->grid;
    moments columns[MOST_COLUMNS];
    for (int x = 0, summed = 0, cell = y * grid.columns; x < grid.columns; x++, cell++) {
        if (!self->near_person[cell] || !self->near_background[cell]) {
            self->matte->fits[cell] = pure_fit(self->near_person[cell]);
            continue;
        }
        const int first = FFMAX(x - FIT_REACH, 0), last = FFMIN(x + FIT_REACH, grid.columns - 1);
        for (summed = FFMAX(summed, first); summed <= last; summed++) {
            moments column = {{0}};
            add_column(&column, self->mask, self->colors, grid, summed, y);
            columns[summed] = column;
        }
        moments sum = {{0}};
        for (int near = first; near <= last; near++)
            for (int i = 0; i < MOMENTS; i++)
                sum.of[i] += columns[near].of[i];
        self->matte->fits[cell] = simplified(solve(sum), self->colors, grid, x, y);
    }
}

static void fit_rows(void *context, int task, int thread)
{
    (void)thread;
    for (int y = task * TASK_ROWS; y < (task + 1) * TASK_ROWS; y++)
        fit_row(context, y);
}

static void find_kinds(matte_cells *restrict matte, uint8_t *restrict centres, matte_grid grid)
{
    for (int cell = 0; cell < grid.columns * grid.rows; cell++)
        centres[cell] = kind_of(matte->fits[cell]);
    for (ptrdiff_t y = 0, last = grid.columns - 1; y < grid.rows; y++) {
        const uint8_t *upper = &centres[y * grid.columns],
                      *lower = &centres[FFMIN(y + 1, grid.rows - 1) * grid.columns];
        uint8_t *kinds = &matte->kinds[y * grid.columns];
        for (int x = 0; x < last; x++)
            kinds[x] = upper[x] & upper[x + 1] & lower[x] & lower[x + 1];
        kinds[last] = upper[last] & lower[last];
    }
}

static bool fit(lf_fitter *base, const lf_fitter_input *input, lf_matte *matte, lf_error *error)
{
    fitter *self = (fitter *)base;
    if (!(matte->host = av_buffer_pool_get(self->pool)))
        return lf_fail_memory(error);
    matte_cells *restrict cells = self->matte = (matte_cells *)matte->host->data;
    self->colors = input->colors.values;
    steady_mask(self, input);
    for (int cell = 0, count = self->grid.columns * self->grid.rows; cell < count; cell++) {
        const int kinds = possible_kinds(self->mask[cell]);
        self->near_person[cell] = kinds & MATTE_PERSON;
        self->near_background[cell] = kinds & MATTE_BACKGROUND;
        cells->plain[cell] = offset_of(self->mask[cell]);
    }
    spread_maxima(self, self->near_person, EDGE_REACH);
    spread_maxima(self, self->near_background, EDGE_REACH);
    lf_workers_run(self->workers, fit_rows, self, self->grid.rows / TASK_ROWS);
    find_kinds(cells, self->spare, self->grid);
    return true;
}

static void count_strip(const fitter *self, const lf_fitter_input *input, matte_strip strip,
                        band_census *bands)
{
    const matte_grid grid = self->grid;
    const int lines = lf_band_count(grid) * BAND_CELLS / 2;
    mask_tap taps[MOST_COLUMNS / 2];
    for (int line = 0; line < lines; line++)
        taps[line] = tap_of(strip, grid, 2 * line);
    for (int across = 0; across < lf_cells_across(grid); across += 2) {
        const int offset = tap_offset(grid, across);
        for (int line = 0, along = 0; line < lines; line++, along += 2)
            count_cell(&bands[along / BAND_CELLS], tapped(input->masks.values, taps[line], offset),
                       change_of(input->colors.values, input->last_colors.values,
                                 grid.columns * grid.rows, cell_at(grid, along, across)));
    }
}

static void start_census(lf_fitter *base, const lf_fitter_input *input)
{
    fitter *self = (fitter *)base;
    self->census = (lf_census){0};
    for (int i = 0; i < LF_STRIPS && input->strips[i].pictures > 0; i++)
        count_strip(self, input, input->strips[i], self->census.bands[i]);
}

static const lf_census *finish_census(lf_fitter *base, lf_error *error)
{
    (void)error;
    return &((fitter *)base)->census;
}

static void destroy(lf_fitter *base)
{
    av_buffer_pool_uninit(&((fitter *)base)->pool);
    free(base);
}

lf_fitter *lf_host_fitter_create(matte_grid grid, lf_workers *workers, lf_error *error)
{
    fitter *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->base = (lf_fitter){fit, start_census, finish_census, destroy};
    self->grid = grid;
    self->workers = workers;
    if ((self->pool = av_buffer_pool_init(sizeof(matte_cells), NULL)) || lf_fail_memory(error))
        return &self->base;
    destroy(&self->base);
    return NULL;
}
