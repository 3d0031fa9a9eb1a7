// A frame's Otsu level, found without leaving the device. Groups lie along the second dimension.

#define FOR_SHARE(i, count) for (int i = get_local_id(0); i < (count); i += get_local_size(0))

kernel void count_levels(global const uchar *restrict luma, int stride, int2 size,
                         global const int *table, global uint *restrict parts)
{
    local uint counts[GRAY_LEVELS];
    const levels range = {table[TABLE_BLACK], table[TABLE_WHITE], table[TABLE_NEUTRAL]};
    const int part = get_group_id(1), part_count = get_num_groups(1);
    const int across = (size.x + COLUMNS - 1) / COLUMNS;
    const int top = size.y * part / part_count;
    FOR_SHARE (i, GRAY_LEVELS)
        counts[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_SHARE (i, across * (size.y * (part + 1) / part_count - top)) {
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

// The levels are summed in runs of this many first.
#define LEVEL_RUN 16

// How many pixels have the levels in a range, and the sum of their levels.
static inline ulong2 sum_levels(local const uint *counts, int first, int end)
{
    ulong2 sums = 0;
    for (int i = first; i < end; i++)
        sums += (ulong2)(counts[i], (ulong)counts[i] * i);
    return sums;
}

// One group.
kernel void find_otsu_level(global const uint *restrict parts, int part_count,
                            global int *restrict result)
{
    local uint counts[GRAY_LEVELS];
    local ulong2 runs[GRAY_LEVELS / LEVEL_RUN];
    local wide merits[GRAY_LEVELS];
    FOR_SHARE (level, GRAY_LEVELS) {
        uint count = 0;
        for (int part = 0; part < part_count; part++)
            count += parts[part * GRAY_LEVELS + level];
        counts[level] = count;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_SHARE (run, GRAY_LEVELS / LEVEL_RUN)
        runs[run] = sum_levels(counts, run * LEVEL_RUN, (run + 1) * LEVEL_RUN);
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_SHARE (level, GRAY_LEVELS) {
        ulong2 all = 0, dark = sum_levels(counts, level & -LEVEL_RUN, level);
        for (int run = 0; run < GRAY_LEVELS / LEVEL_RUN; run++) {
            dark += run == level / LEVEL_RUN ? all : (ulong2)0;
            all += runs[run];
        }
        merits[level] = otsu_merit(dark.x, dark.y, all.x, all.y);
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
