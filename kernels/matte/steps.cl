// For a matte that lies on the device, this does what engine/filter/matte.c does for one on the
// host: it tells where a step applies, and makes the data of `clear` and `blend`.

static inline global const matte_step *matte_step_of(global const int *table, int step)
{
    return (global const matte_step *)&table[table[TABLE_STEP(step) + STEP_MATTE]];
}

// A sample of chroma and its pixels go together: the step applies to all of them if it does in the
// cell of any.
static inline bool matte_admits(place at, global const int *record, int x, int y)
{
    if (!record[STEP_MATTE])
        return true;
    global const matte_step *step = (global const matte_step *)&at.input.table[record[STEP_MATTE]];
    global const uchar *kinds = ((global const matte_cells *)at.input.matte)->kinds;
    const int left = matte_place(step->across, x & ~SHIFT_X) >> MATTE_BITS,
              right = matte_place(step->across, x | SHIFT_X) >> MATTE_BITS,
              top = (matte_place(step->down, y & ~SHIFT_Y) >> MATTE_BITS) * step->across.length,
              bottom = (matte_place(step->down, y | SHIFT_Y) >> MATTE_BITS) * step->across.length;
    return (step->kinds & (1 << kinds[top + left] | 1 << kinds[top + right] |
                           1 << kinds[bottom + left] | 1 << kinds[bottom + right])) != 0;
}

// A bit for each column of the block.
static inline int columns_in_matte(const block *b, place at, int step)
{
    int columns = 0;
    UNROLLED
    for (int column = 0; column < COLUMNS; column += 1 << SHIFT_X)
        if (matte_admits(at, &at.input.table[TABLE_STEP(step)], min(b->left + column, at.width - 1),
                         b->top))
            columns |= (1 + 2 * SHIFT_X) << column;
    return columns;
}

// The kernels have a work item for each cell.

static inline global uchar *asset_of_step(global uchar *assets, global const int *table, int step)
{
    return assets + table[TABLE_STEP(step) + STEP_ARGUMENTS];
}

kernel void find_background_in_columns(global const matte_cells *matte, global const int *table,
                                       int index, global short *downs)
{
    const matte_step step = *matte_step_of(table, index);
    const int x = get_global_id(0), y = get_global_id(1), columns = step.across.length,
              last = step.down.length - 1;
    if (x >= columns || y > last)
        return;
    const int none = rows_beyond_reach(step), reach = min(none - 1, max(y, last - y));
    int down = none;
    for (int away = 0; away <= reach && down == none; away++) {
        // A row beyond the grid stands for the last one, which has been tried by then.
        const uchar above = matte->kinds[max(y - away, 0) * columns + x],
                    below = matte->kinds[min(y + away, last) * columns + x];
        down = above == MATTE_BACKGROUND ? -away : below == MATTE_BACKGROUND ? away : none;
    }
    downs[y * columns + x] = (short)down;
}

kernel void make_mirror_offsets(global const matte_cells *matte, global const int *table, int index,
                                global const short *downs, global uchar *assets)
{
    const matte_step step = *matte_step_of(table, index);
    const int x = get_global_id(0), y = get_global_id(1);
    if (x < step.across.length && y < step.down.length)
        ((global mirror_offset *)asset_of_step(assets, table, index))[y * step.across.length + x] =
            mirror_offset_of(matte->kinds, downs, step, x, y);
}

kernel void make_fits(global const matte_cells *matte, global const int *table, int index,
                      global uchar *assets)
{
    global const matte_step *step = matte_step_of(table, index);
    const int x = get_global_id(0), y = get_global_id(1), cell = y * step->across.length + x;
    if (x >= step->across.length || y >= step->down.length)
        return;
    bool is_hidden = false;
    for (int i = 0; i < step->hidden_count; i++) {
        global const int *rect = (global const int *)(step + 1) + 4 * i;
        is_hidden |= x >= rect[0] && y >= rect[1] && x < rect[0] + rect[2] && y < rect[1] + rect[3];
    }
    const short4 fit = is_hidden ? (short4)(0, 0, 0, matte->plain[cell])
                                 : ((global const short4 *)matte->fits)[cell];
    ((global short4 *)asset_of_step(assets, table, index))[cell] = fit;
}
