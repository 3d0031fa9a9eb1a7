// Each work group first copies what it needs into local memory: 900 reads of the frame for its 256
// pixels, in place of 57,600.
#define REACH 7
#define SIDE (2 * REACH + 1)
#define TILE (16 + 2 * REACH)

FILTER(tiled_mean, "The mean luma of a square, through local memory", WHOLE_KERNEL(16, 16))
{
    local sample tile[TILE][TILE];
    const int column = get_local_id(0), row = get_local_id(1);
    const int left = at.x - column - REACH, top = at.y - row - REACH;
    for (int y = row; y < TILE; y += 16)
        for (int x = column; x < TILE; x += 16)
            tile[y][x] = pixel_at(at, left + x, top + y).y;
    barrier(CLK_LOCAL_MEM_FENCE);

    int total = 0;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            total += tile[row + y][column + x];
    pixel p = pixel_at(at, at.x, at.y);
    p.y = (sample)(total / (SIDE * SIDE));
    put_pixel(at, at.x, at.y, p);
}
