// A frame's Otsu level, found without leaving the device. Groups lie along the second dimension.

#define FOR_SHARE(i, count) for (int i = get_local_id(0); i < (count); i += get_local_size(0))

kernel void count_levels(global const uchar *restrict luma, int stride, int2 size,
                         global const int *table, global uint *restrict parts)
{
    local uint counts[GRAY_LEVELS];
    const levels range = {table[TABLE_BLACK], table[TABLE_WHITE], table[TABLE_NEUTRAL]};
    const int part = get_group_id(1), across = (size.x + COLUMNS - 1) / COLUMNS;
    const int top = size.y * part / HISTOGRAM_PARTS;
    FOR_SHARE (i, GRAY_LEVELS)
        counts[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_SHARE (i, across * (size.y * (part + 1) / HISTOGRAM_PARTS - top)) {
        const int left = i % across * COLUMNS;
        sample samples[COLUMNS];
        load_samples(samples, luma + (top + i / across) * stride, left, COLUMNS);
        UNROLLED
        for (int x = 0; x < COLUMNS; x++)
            if (left + x < size.x)
                atomic_inc(&counts[gray_level(samples[x], range)]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_SHARE (i, GRAY_LEVELS)
        parts[part * GRAY_LEVELS + i] = counts[i];
}

// One group.
kernel void find_otsu_level(global const uint *restrict parts, global int *restrict result)
{
    local uint counts[GRAY_LEVELS];
    local wide merits[GRAY_LEVELS];
    FOR_SHARE (level, GRAY_LEVELS) {
        uint count = 0;
        for (int part = 0; part < HISTOGRAM_PARTS; part++)
            count += parts[part * GRAY_LEVELS + level];
        counts[level] = count;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_SHARE (level, GRAY_LEVELS) {
        wide count = 0, sum = 0, dark_count = 0, dark_sum = 0;
        for (int i = 0; i < GRAY_LEVELS; i++) {
            dark_count = i == level ? count : dark_count;
            dark_sum = i == level ? sum : dark_sum;
            count += counts[i];
            sum += (wide)counts[i] * i;
        }
        merits[level] = otsu_merit(dark_count, dark_sum, count, sum);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) != 0)
        return;
    wide best = 0;
    int chosen = OTSU_FALLBACK;
    for (int level = 0; level < GRAY_LEVELS; level++) {
        chosen = merits[level] > best ? level : chosen;
        best = max(best, merits[level]);
    }
    *result = chosen;
}
