// Gray levels, and integral images of them and of their squares. The integrals wrap at 32 bits;
// the differences that make a rectangle's sum are still exact if that sum fits.

static inline uint4 unpack_bytes(uint word)
{
    return convert_uint4(as_uchar4(word));
}

static inline uint gray_level(global const uchar *row, int x, int sample_size, int black, int range)
{
    const int luma = sample_size == 1 ? row[x] : ((global const ushort *)row)[x];
    const uint scaled = clamp(luma - black, 0, range) * 510 + range;
    return range == 255 ? luma : range == 219 ? scaled / 438 : scaled / (2 * range);
}

// A work item makes 4 rounded means of 2x2 levels.
kernel void halve(global const uchar8 *restrict finer, int finer_pitch, int2 items,
                  global uchar4 *restrict levels, int pitch)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= items.x || y >= items.y)
        return;
    global const uchar8 *top = &finer[2 * y * (finer_pitch / 8) + x];
    const ushort8 sums = convert_ushort8(top[0]) + convert_ushort8(top[finer_pitch / 8]);
    levels[y * (pitch / 4) + x] = convert_uchar4((sums.even + sums.odd + (ushort)2) >> (ushort)2);
}

// A work item converts 4 columns of one band of rows and adds them up. Where that changes `levels`,
// it stamps their cell.
kernel void gray_levels(global const uchar *restrict luma, int stride, int4 region, int sample_size,
                        int black, int range, global uint *restrict levels,
                        global uint4 *restrict band_sums, global uint4 *restrict band_squares,
                        int pitch, global uchar *restrict stamps, int stamp,
                        global record_counts *restrict counts)
{
    const int word = get_global_id(0), band = get_global_id(1);
    if (word == 0 && band == 0)
        *counts = (record_counts){0, 0};
    if (4 * word >= region.z || band * BAND_ROWS >= region.w)
        return;
    const int4 x = region.x + min(4 * word + (int4)(0, 1, 2, 3), (int4)(region.z - 1));
    uint4 sums = 0, squares = 0;
    // Before the first is replaced, so that the loads can overlap.
    uint old[BAND_ROWS], differences = 0;
    UNROLLED
    for (int i = 0; i < BAND_ROWS; i++)
        old[i] = stamps ? levels[(band * BAND_ROWS + i) * (pitch / 4) + word] : 0;
    UNROLLED
    for (int i = 0; i < BAND_ROWS; i++) {
        const int y = band * BAND_ROWS + i;
        global const uchar *row = luma + (region.y + min(y, region.w - 1)) * stride;
        const uint4 level = (uint4)(gray_level(row, x.s0, sample_size, black, range),
                                    gray_level(row, x.s1, sample_size, black, range),
                                    gray_level(row, x.s2, sample_size, black, range),
                                    gray_level(row, x.s3, sample_size, black, range));
        const uint packed = as_uint(convert_uchar4(level));
        differences |= old[i] ^ packed;
        levels[y * (pitch / 4) + word] = packed;
        sums += level;
        squares += level * level;
    }
    if (stamps && differences)
        stamps[band * BAND_ROWS / CHANGE_SIDE * ((region.z + CHANGE_SIDE - 1) / CHANGE_SIDE) +
               4 * word / CHANGE_SIDE] = stamp;
    band_sums[band * (pitch / 4) + word] = sums;
    band_squares[band * (pitch / 4) + word] = squares;
}

// Sums each column over the bands above. The columns of the squares follow those of the levels.
kernel void integrate_bands(global const uint *restrict band_sums,
                            global const uint *restrict band_squares,
                            global uint *restrict sums_above, global uint *restrict squares_above,
                            int pitch, int bands)
{
    const int id = get_global_id(0), x = id % pitch;
    if (id >= 2 * pitch)
        return;
    global const uint *own = id < pitch ? band_sums : band_squares;
    global uint *above = id < pitch ? sums_above : squares_above;
    uint total = 0;
    // Loads in batches, which hides their latency. The arrays are padded to whole batches.
    for (int first = 0; first <= bands; first += 16) {
        uint batch[16];
        UNROLLED
        for (int i = 0; i < 16; i++)
            batch[i] = own[(first + i) * pitch + x];
        UNROLLED
        for (int i = 0; i < 16; i++) {
            above[(first + i) * pitch + x] = total;
            total += batch[i];
        }
    }
}

static inline uint8 sums_before(uint8 v)
{
    v += (uint8)(0, v.s0123, v.s456);
    v += (uint8)(0, 0, v.s0123, v.s45);
    v += (uint8)(0, 0, 0, 0, v.s0123);
    return (uint8)(0, v.s0123, v.s456);
}

// A work group makes one row of the integrals: entry (x, y) covers all that is left of and above
// it.
kernel __attribute__((reqd_work_group_size(SCAN_GROUP, 1, 1))) void
integrate_rows(global const uint2 *restrict levels, global const uint8 *restrict sums_above,
               global const uint8 *restrict squares_above, global uint8 *restrict sum_integral,
               global uint8 *restrict square_integral, int pitch, int width)
{
    local uint2 item_totals[SCAN_GROUP], team_totals[SCAN_GROUP / 16];
    const int item = get_local_id(0), y = get_global_id(1), band = y / BAND_ROWS;
    const int row_items = pitch / SCAN_COLUMNS;
    uint2 carried = 0;
    for (int first = 0; first * SCAN_COLUMNS <= width; first += SCAN_GROUP) {
        const int x = min(first + item, row_items - 1);
        uint8 sums = sums_above[band * row_items + x],
              squares = squares_above[band * row_items + x];
        UNROLLED
        for (int i = 0; i < BAND_ROWS - 1; i++) {
            const int row = band * BAND_ROWS + i;
            const uint2 packed = row < y ? levels[row * row_items + x] : (uint2)0;
            const uint8 level = (uint8)(unpack_bytes(packed.x), unpack_bytes(packed.y));
            sums += level;
            squares += level * level;
        }
        const uint8 sums_left = sums_before(sums), squares_left = sums_before(squares);
        item_totals[item] = (uint2)(sums_left.s7 + sums.s7, squares_left.s7 + squares.s7);
        barrier(CLK_LOCAL_MEM_FENCE);
        uint2 left = 0;
        for (int i = item & ~15; i < item; i++)
            left += item_totals[i];
        if (item % 16 == 15)
            team_totals[item / 16] = left + item_totals[item];
        barrier(CLK_LOCAL_MEM_FENCE);
        left += carried;
        for (int team = 0; team < SCAN_GROUP / 16; team++) {
            left += team < item / 16 ? team_totals[team] : (uint2)0;
            carried += team_totals[team];
        }
        if (first + item < row_items) {
            sum_integral[y * row_items + x] = sums_left + left.x;
            square_integral[y * row_items + x] = squares_left + left.y;
        }
    }
}
