// The frame around a user's whole kernel; see user.cl.

// `step` has the step's index, its stage, and whether that applies everywhere.
static inline place kernel_place(place at, global const uchar *base, int8 layout, int4 step)
{
    at.x = get_global_id(0);
    at.y = get_global_id(1);
    at.pass = step.y;
    at.original = pixel_near_in(planes_at(base, layout), at, 0, 0);
    at.input.record = &at.input.table[TABLE_STEP(step.x)];
    at.input.is_everywhere = step.z || !at.input.record[STEP_ROWS];
    return at;
}

static inline global const int *kernel_arguments(place at)
{
    return &at.input.record[STEP_ARGUMENTS];
}

// Only a chain that uses a matte has matte/steps.cl.
#ifndef MATTE_SIDE
#define matte_admits(at, record, x, y) true
#endif

static inline bool kernel_applies(place at, int x, int y)
{
    if (x < 0 || y < 0 || x >= at.width || y >= at.height)
        return false;
    if (at.input.is_everywhere)
        return true;
    global const int *list = spans_of_row(at.input.table, at.input.record, y);
    for (global const int *span = &list[1]; span < &list[1 + list[0] * SPAN_SIZE];
         span += SPAN_SIZE)
        if (x >= span[SPAN_BEGIN] && x < span[SPAN_END])
            return matte_admits(at, at.input.record, x, y);
    return false;
}

static inline void put_sample(place at, int plane, int x, int y, sample value)
{
    ((global sample *)(at.input.target.data[plane] + y * at.input.target.stride[plane]))[x] = value;
}

static inline void put_pixel(place at, int x, int y, pixel p)
{
    if (!kernel_applies(at, x, y))
        return;
    put_sample(at, 0, x, y, p.y);
    if (PLANES == 3 && !(x & SHIFT_X) && !(y & SHIFT_Y)) {
        put_sample(at, 1, x >> SHIFT_X, y >> SHIFT_Y, p.u);
        put_sample(at, 2, x >> SHIFT_X, y >> SHIFT_Y, p.v);
    }
}
