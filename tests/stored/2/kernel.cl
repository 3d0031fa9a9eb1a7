// A whole kernel: each work group turns its part of the picture by half a turn.
FILTER(turn, "Turns squares", WHOLE_KERNEL(8, 4), NUMBER(add, 3, 0, 9, "to the luma"))
{
    local pixel tile[4][8];
    tile[get_local_id(1)][get_local_id(0)] = pixel_at(at, at.x, at.y);
    barrier(CLK_LOCAL_MEM_FENCE);
    pixel p = tile[3 - get_local_id(1)][7 - get_local_id(0)];
    p.y += arg.add;
    put_pixel(at, at.x, at.y, p);
}
