// Makes a plane of a frame from a hardware decoder's surface; see engine/frame/device_pixels.h.
// `sample` is uchar or ushort. An item takes eight samples, for which both kinds of row have room.

// `from` and `to` hold an offset and a stride in bytes. Where U and V alternate, `component` is 0
// for U and 1 for V; otherwise it is -1.
kernel void unpack(global const uchar *surface, int2 from, int component, int shift,
                   global uchar *frame, int2 to, int2 size)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (8 * x >= size.x || y >= size.y)
        return;
    global const sample *stored = (global const sample *)(surface + from.x + y * from.y);
    global sample *row = (global sample *)(frame + to.x + y * to.y);
    if (component < 0)
        vstore8(vload8(x, stored) >> (sample)shift, x, row);
    else if (component == 0)
        vstore8(vload16(x, stored).even >> (sample)shift, x, row);
    else
        vstore8(vload16(x, stored).odd >> (sample)shift, x, row);
}
