// The summed-area tables for a filter that reads an area, over `bounds` (left, top, right, bottom).
// Work items go along the plane in the first dimension, and through the planes in the second.

static inline int4 plane_bounds(int4 bounds, int plane)
{
    const int4 shifts = plane ? (int4)(SHIFT_X, SHIFT_Y, SHIFT_X, SHIFT_Y) : (int4)0;
    return (bounds + (int4)(0, 0, shifts.zw)) >> shifts;
}

kernel void sum_columns(global const uchar *restrict frame, int8 layout, int2 size, int4 bounds,
                        global uint *restrict sums)
{
    const int plane = get_global_id(1);
    const int4 area = plane_bounds(bounds, plane);
    const int x = area.x + get_global_id(0);
    if (x >= area.z)
        return;
    frame += plane == 0 ? layout.s0 : plane == 1 ? layout.s1 : layout.s2;
    const int stride = plane == 0 ? layout.s4 : plane == 1 ? layout.s5 : layout.s6;
    sums += plane * (size.x + 1) * (size.y + 1) + x + 1;
    uint total = 0;
    sums[area.y * (size.x + 1)] = 0;
    for (int y = area.y; y < area.w; y++) {
        total += ((global const sample *)(frame + y * stride))[x];
        sums[(y + 1) * (size.x + 1)] = total;
    }
}

kernel void sum_rows(int2 size, int4 bounds, global uint *sums)
{
    const int plane = get_global_id(1);
    const int4 area = plane_bounds(bounds, plane);
    const int y = area.y + get_global_id(0);
    if (y > area.w)
        return;
    sums += (plane * (size.y + 1) + y) * (size.x + 1);
    uint total = 0;
    sums[area.x] = 0;
    for (int x = area.x + 1; x <= area.z; x++)
        sums[x] = total += sums[x];
}
