// A group's neighbourhood in local memory, for devices that read it faster from there.

#define TILE_SAMPLES (TILE_PITCH * (TILE_BLOCKS_DOWN * ROWS + 2 * TILE_HALO))

// Every work item of the group must call it.
static inline void load_tile(local sample *tile, place *at)
{
    const int across = get_local_size(0) + 2, down = get_local_size(1) * ROWS + 2 * TILE_HALO;
    const int left = ((int)(get_group_id(0) * get_local_size(0)) - 1) * COLUMNS;
    const int top = (int)(get_global_id(1) - get_local_id(1)) * ROWS - TILE_HALO;
    for (int i = get_local_id(1) * get_local_size(0) + get_local_id(0); i < across * down;
         i += get_local_size(0) * get_local_size(1)) {
        const int x = left + i % across * COLUMNS, y = between(top + i / across, 0, at->height - 1);
        sample samples[COLUMNS];
        if (x >= 0 && x + COLUMNS <= at->width) {
            load_samples(samples, at->input.now.data[0] + y * at->input.now.stride[0], x, COLUMNS);
        } else {
            UNROLLED
            for (int column = 0; column < COLUMNS; column++)
                samples[column] = input_sample(*at, 0, between(x + column, 0, at->width - 1), y);
        }
        UNROLLED
        for (int column = 0; column < COLUMNS; column++)
            tile[i / across * TILE_PITCH + x - left + column] = samples[column];
    }
    at->input.tile = tile;
    at->input.tile_origin = top * TILE_PITCH + left;
    barrier(CLK_LOCAL_MEM_FENCE);
}
