// The steps before and after the face model. It follows yunet.h. `size` is that of each picture of
// the input, and the rows of work items run through all pictures.

// A group measures one cell.
kernel void measure_cells(global const float *input, int2 size, global level_range *cells)
{
    local level_range shared[MOST_CELL_ITEMS];
    const int item = get_local_id(0), items = get_local_size(0), column = get_group_id(0),
              row = get_group_id(1), rows = size.y / CELL_SIDE;
    global const float *first =
        input + (3 * (row / rows) * size.y + row % rows * CELL_SIDE) * size.x + column * CELL_SIDE;
    level_range range = {255, 0};
    for (int i = item; i < CELL_SIDE * CELL_SIDE; i += items) {
        for (int channel = 0; channel < 3; channel++) {
            const float level = first[(channel * size.y + i / CELL_SIDE) * size.x + i % CELL_SIDE];
            range.low = lower(range.low, level);
            range.high = higher(range.high, level);
        }
    }
    shared[item] = range;
    for (int step = MOST_CELL_ITEMS / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < step && item + step < items)
            shared[item] = joined(shared[item], shared[item + step]);
    }
    if (item == 0)
        cells[row * (size.x / CELL_SIDE) + column] = shared[0];
}

// An item takes STRETCHED_ROWS pixels below each other.
kernel void stretch_levels(global float *input, int2 size, global const level_range *cells)
{
    const int x = get_global_id(0), y = get_global_id(1) * STRETCHED_ROWS % size.y,
              picture = get_global_id(1) * STRETCHED_ROWS / size.y, columns = size.x / CELL_SIDE,
              rows = size.y / CELL_SIDE, column = x / CELL_SIDE, row = y / CELL_SIDE;
    cells += picture * columns * rows;
    const level_map top = blend_maps(map_at_corner(cells, columns, rows, column, row),
                                     map_at_corner(cells, columns, rows, column + 1, row),
                                     x % CELL_SIDE),
                    bottom = blend_maps(map_at_corner(cells, columns, rows, column, row + 1),
                                        map_at_corner(cells, columns, rows, column + 1, row + 1),
                                        x % CELL_SIDE);
    if (top.gain == 1 && bottom.gain == 1)
        return;
    for (int i = 0; i < STRETCHED_ROWS; i++) {
        const level_map map = blend_maps(top, bottom, y % CELL_SIDE + i);
        for (int channel = 0; channel < 3; channel++) {
            global float *level = &input[((3 * picture + channel) * size.y + y + i) * size.x + x];
            *level = *level * map.gain + map.offset;
        }
    }
}

// An item for each anchor, of which the finest grid has `finest`. The list begins with the count of
// its boxes, in the room of one. That goes on rising when there is no room for more.
kernel void list_boxes(global const float *class_8, global const float *object_8,
                       global const float *offsets_8, global const float *class_16,
                       global const float *object_16, global const float *offsets_16,
                       global const float *class_32, global const float *object_32,
                       global const float *offsets_32, int finest, int2 size, int sheet,
                       float min_score, global face_box *list, int room)
{
    int index = get_global_id(0), grid = 0;
    for (int count = finest; grid < GRIDS && index >= count; count /= 4) {
        index -= count;
        grid++;
    }
    if (grid == GRIDS)
        return;
    const float class_score = (grid == 0   ? class_8
                               : grid == 1 ? class_16
                                           : class_32)[index],
                object_score = (grid == 0   ? object_8
                                : grid == 1 ? object_16
                                            : object_32)[index];
    if (is_too_faint(class_score, object_score, min_score))
        return;
    global const float *offsets = grid == 0 ? offsets_8 : grid == 1 ? offsets_16 : offsets_32;
    const int place = atomic_inc((volatile global int *)list);
    if (place < room)
        list[1 + place] = decode_box(class_score, object_score, offsets + 4 * index, sheet, grid,
                                     index, size.x, size.y);
}
