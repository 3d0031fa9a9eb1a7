// The summed-area tables for a filter that reads an area, over `bounds` (left, top, right, bottom).
// Work groups go along the plane in the first dimension, and through the planes in the second.

static inline int4 plane_bounds(int4 bounds, int plane)
{
    const int4 shifts = plane ? (int4)(SHIFT_X, SHIFT_Y, SHIFT_X, SHIFT_Y) : (int4)0;
    return (bounds + (int4)(0, 0, shifts.zw)) >> shifts;
}

// A group takes a few columns, and each row of its items takes a stretch of those. The items first
// add up their stretches, so that each knows what lies above its own.
kernel void sum_columns(global const uchar *restrict frame, int8 layout, int2 size, int4 bounds,
                        global uint *restrict sums)
{
    local uint stretches[AREA_STRETCHES][AREA_COLUMNS];
    const int plane = get_group_id(1), own = get_local_id(1), count = get_local_size(1);
    const int4 area = plane_bounds(bounds, plane);
    const int x = area.x + get_global_id(0), length = (area.w - area.y + count - 1) / count,
              top = area.y + own * length, bottom = x < area.z ? min(top + length, area.w) : top;
    frame += plane == 0 ? layout.s0 : plane == 1 ? layout.s1 : layout.s2;
    const int stride = plane == 0 ? layout.s4 : plane == 1 ? layout.s5 : layout.s6;
    uint total = 0;
#pragma unroll 8
    for (int y = top; y < (own + 1 < count ? bottom : top); y++)
        total += ((global const sample *)(frame + y * stride))[x];
    stretches[own][get_local_id(0)] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    total = 0;
    for (int i = 0; i < own; i++)
        total += stretches[i][get_local_id(0)];
    const int first = plane * (size.x + 1) * (size.y + 1) + x + 1;
    if (own == 0 && x < area.z)
        sums[first + area.y * (size.x + 1)] = 0;
#pragma unroll 8
    for (int y = top; y < bottom; y++) {
        total += ((global const sample *)(frame + y * stride))[x];
        sums[first + (y + 1) * (size.x + 1)] = total;
    }
}

// A gap after each item's piece spreads the pieces over the banks of the local memory.
static inline int staged_place(int index)
{
    return index + index / AREA_PIECE;
}

// A group takes a row, and each of its items a piece of that. The row goes through local memory, so
// that neighbouring items read and write neighbouring sums.
kernel void sum_rows(int2 size, int4 bounds, global uint *sums)
{
    local uint staged[AREA_PIECES * (AREA_PIECE + 1)], pieces[AREA_PIECES];
    const int plane = get_group_id(1), own = get_local_id(0), count = get_local_size(0);
    const int4 area = plane_bounds(bounds, plane);
    const int y = area.y + get_group_id(0), width = y <= area.w ? area.z - area.x : 0;
    sums += (plane * (size.y + 1) + min(y, area.w)) * (size.x + 1) + area.x;
    if (own == 0 && width > 0)
        *sums = 0;
    uint carried = 0;
    for (int first = 0; first < width; first += count * AREA_PIECE) {
#pragma unroll 8
        for (int i = 0; i < AREA_PIECE; i++) {
            const int x = i * count + own;
            staged[staged_place(x)] = first + x < width ? sums[1 + first + x] : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        local uint *piece = &staged[own * (AREA_PIECE + 1)];
        uint total = 0;
        for (int i = 0; i < AREA_PIECE; i++)
            total += piece[i];
        pieces[own] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        total = carried;
        for (int i = 0; i < count; i++) {
            total += i < own ? pieces[i] : 0;
            carried += pieces[i];
        }
        for (int i = 0; i < AREA_PIECE; i++)
            piece[i] = total += piece[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        // Each item reads the places that it will fill in the next round.
        for (int i = 0, x = own; i < AREA_PIECE && first + x < width; i++, x += count)
            sums[1 + first + x] = staged[staged_place(x)];
    }
}
