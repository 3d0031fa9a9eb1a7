// The sum of the luma in the square around each pixel. A group sums the columns of its tile into
// local memory, sliding down, and then slides along those.

// One more than a multiple of 8, which spreads a warp's rows over all banks.
#define WINDOW_PITCH (WINDOW_COLUMNS + 2 * WINDOW_REACH + 1)

static inline uint luma_in_column(global const uchar *column, int stride, int y, int height)
{
    return *(global const sample *)(column + between(y, 0, height - 1) * stride);
}

// `sums` is padded to whole blocks.
kernel void sum_windows(global const uchar *restrict luma, int stride, int2 size, int radius,
                        global uint *restrict sums)
{
    local uint columns[WINDOW_ROWS][WINDOW_PITCH];
    const int left = get_group_id(0) * WINDOW_COLUMNS, top = get_group_id(1) * WINDOW_ROWS;
    for (int i = get_local_id(0); i < WINDOW_COLUMNS + 2 * radius; i += get_local_size(0)) {
        global const uchar *column =
            luma + between(left + i - radius, 0, size.x - 1) * sizeof(sample);
        uint total = 0;
        for (int y = top - radius; y < top + radius; y++)
            total += luma_in_column(column, stride, y, size.y);
        for (int row = 0; row < WINDOW_ROWS; row++) {
            columns[row][i] = total += luma_in_column(column, stride, top + row + radius, size.y);
            total -= luma_in_column(column, stride, top + row - radius, size.y);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const int pitch = (size.x + COLUMNS - 1) & -COLUMNS;
    for (int i = get_local_id(0); i < WINDOW_ROWS * WINDOW_COLUMNS / COLUMNS;
         i += get_local_size(0)) {
        const int row = i % WINDOW_ROWS, first = i / WINDOW_ROWS * COLUMNS;
        if (left + first >= size.x)
            continue;
        uint total = 0, results[COLUMNS];
        for (int x = first; x < first + 2 * radius; x++)
            total += columns[row][x];
        UNROLLED
        for (int x = 0; x < COLUMNS; x++) {
            results[x] = total += columns[row][first + x + 2 * radius];
            total -= columns[row][first + x];
        }
        *(global uint8 *)&sums[(top + row) * pitch + left + first] = vload8(0, results);
    }
}
