// The kernels of engine/detect/matte/device_fitter.c. They follow cells.h. A work group shares one
// tile or one band among however many items it has.

#define EACH_OF(i, count) for (int i = get_local_id(0); i < (count); i += get_local_size(0))

static inline int nearest_cell(matte_grid grid, int x, int y)
{
    return clamped(y, grid.rows - 1) * grid.columns + clamped(x, grid.columns - 1);
}

// The grid is made of whole tiles.
kernel void steady_mask(global const float *masks, matte_strip strip, matte_grid grid,
                        global const float *colors, global const float *last_colors, float memory,
                        band_set new_bands, global float *mask)
{
    enum { SIDE = STEADY_TILE + 2 * CHANGE_REACH };
    local int changes[SIDE * SIDE];
    const int left = get_group_id(0) * STEADY_TILE, top = get_group_id(1) * STEADY_TILE;
    EACH_OF(i, SIDE * SIDE)
    {
        changes[i] = change_of(
            colors, last_colors, grid.columns * grid.rows,
            nearest_cell(grid, left + i % SIDE - CHANGE_REACH, top + i / SIDE - CHANGE_REACH));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_OF(i, STEADY_TILE * STEADY_TILE)
    {
        const int column = i % STEADY_TILE, row = i / STEADY_TILE, x = left + column, y = top + row;
        int change = 0;
        for (int down = 0; down <= 2 * CHANGE_REACH; down++)
            for (int right = 0; right <= 2 * CHANGE_REACH; right++)
                change = max(change, changes[(row + down) * SIDE + column + right]);
        const int along = grid.is_tall ? y : x;
        const float fresh =
            tapped(masks, tap_of(strip, grid, along), tap_offset(grid, grid.is_tall ? x : y));
        // Before the first frame, the buffer may hold anything.
        const float last = memory > 0 ? mask[y * grid.columns + x] : 0;
        mask[y * grid.columns + x] =
            steadied(last, fresh, change, memory_at(memory, new_bands, along));
    }
}

static inline matte_fit fit_of(global const float *mask, global const float *colors,
                               matte_grid grid, int x, int y)
{
    int nearby = 0;
    for (int down = -EDGE_REACH; down <= EDGE_REACH; down++)
        for (int right = -EDGE_REACH; right <= EDGE_REACH; right++)
            nearby |= possible_kinds(mask[nearest_cell(grid, x + right, y + down)]);
    if (nearby != (MATTE_PERSON | MATTE_BACKGROUND))
        return pure_fit(nearby);
    moments sum = {{0}};
    for (int near = max(x - FIT_REACH, 0); near <= min(x + FIT_REACH, grid.columns - 1); near++)
        add_column(&sum, mask, colors, grid, near, y);
    return simplified(solve(sum), colors, grid, x, y);
}

// The kinds need the fits to the right of the tile and below it, so those are solved here too.
kernel void fit_edges(global const float *mask, global const float *colors, matte_grid grid,
                      global matte_cells *matte)
{
    enum { SIDE = FIT_TILE + 1 };
    local int centres[SIDE * SIDE];
    const int left = get_group_id(0) * FIT_TILE, top = get_group_id(1) * FIT_TILE;
    EACH_OF(i, SIDE * SIDE)
    {
        const int x = left + i % SIDE, y = top + i / SIDE, cell = y * grid.columns + x;
        const matte_fit fit =
            fit_of(mask, colors, grid, min(x, grid.columns - 1), min(y, grid.rows - 1));
        centres[i] = kind_of(fit);
        if (x < min(left + FIT_TILE, grid.columns) && y < min(top + FIT_TILE, grid.rows)) {
            ((global short4 *)matte->fits)[cell] = (short4)(fit.y, fit.u, fit.v, fit.offset);
            matte->plain[cell] = offset_of(mask[cell]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_OF(i, SIDE * SIDE)
    {
        const int x = left + i % SIDE, y = top + i / SIDE;
        if (x < min(left + FIT_TILE, grid.columns) && y < min(top + FIT_TILE, grid.rows))
            matte->kinds[y * grid.columns + x] =
                (uchar)(centres[i] & centres[i + 1] & centres[i + SIDE] & centres[i + SIDE + 1]);
    }
}

// The groups go through the bands in the first dimension, and through the strips in the second.
kernel void take_census(global const float *masks, matte_strip first, matte_strip second,
                        matte_grid grid, global const float *colors,
                        global const float *last_colors, global band_census *bands)
{
    local int totals[3];
    EACH_OF(i, 3)
    {
        totals[i] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const matte_strip strip = get_group_id(1) ? second : first;
    const int band = get_group_id(0), lines = BAND_CELLS / 2;
    band_census own = {0, 0, 0};
    EACH_OF(i, lines * (grid.is_tall ? grid.columns : grid.rows) / 2)
    {
        const int along = band * BAND_CELLS + 2 * (i % lines), across = 2 * (i / lines);
        count_cell(
            &own, tapped(masks, tap_of(strip, grid, along), tap_offset(grid, across)),
            change_of(colors, last_colors, grid.columns * grid.rows, cell_at(grid, along, across)));
    }
    atomic_add(&totals[0], own.possible);
    atomic_add(&totals[1], own.certain);
    atomic_add(&totals[2], own.changed);
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_OF(i, 3)
    {
        ((global int *)&bands[get_group_id(1) * MOST_BANDS + band])[i] = totals[i];
    }
}
