// Finds a picture's keypoints and their nearest descriptors, as engine/detect/pose/keypoints.c does
// on the host. A smoothed picture has a margin of KEYPOINT_REACH on every side.

int binomial(const int *values)
{
    return (values[0] + values[4] + 4 * (values[1] + values[3]) + 6 * values[2] + 8) >> 4;
}

kernel void smooth(global const uchar *restrict levels, int stride, int2 size,
                   global ushort *restrict smoothed)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1)), padded = size + 2 * KEYPOINT_REACH;
    if (any(at >= padded))
        return;
    const int x = clamp(at.x - KEYPOINT_REACH, 0, size.x - 1), y = at.y - KEYPOINT_REACH;
    const int weights[9] = {1, 8, 28, 56, 70, 56, 28, 8, 1};
    int columns[9], once[5];
    for (int i = 0; i < 9; i++) {
        columns[i] = 8;
        for (int j = 0; j < 9; j++)
            columns[i] +=
                weights[j] *
                levels[clamp(y + j - 4, 0, size.y - 1) * stride + clamp(x + i - 4, 0, size.x - 1)];
        columns[i] >>= 4;
    }
    for (int i = 0; i < 5; i++)
        once[i] = binomial(&columns[i]);
    smoothed[at.y * padded.x + at.x] = binomial(once);
}

int response_at(global const ushort *own, int stride)
{
    global const ushort *above = own - 2 * stride, *below = own + 2 * stride;
    const int across = own[-2] + own[2] - 2 * *own, down = *above + *below - 2 * *own,
              twist = above[-2] + below[2] - above[2] - below[-2];
    return abs(across * down - (twist * twist >> 4));
}

global const ushort *pixel_of(global const ushort *smoothed, int stride, int x, int y)
{
    return &smoothed[(y + KEYPOINT_REACH) * stride + x + KEYPOINT_REACH];
}

// Each strip of `strip.x` rows has room for `strip.y` peaks, and counts them.
kernel void list_peaks(global const ushort *restrict smoothed, int2 size, int2 strip,
                       global int *restrict counts, global keypoint_place *restrict peaks)
{
    const int x = get_global_id(0), y = get_global_id(1), stride = size.x + 2 * KEYPOINT_REACH;
    if (min(x, y) < KEYPOINT_BORDER || min(size.x - x, size.y - y) <= KEYPOINT_BORDER)
        return;
    global const ushort *pixel = pixel_of(smoothed, stride, x, y);
    const int own = response_at(pixel, stride);
    if (own < LEAST_RESPONSE)
        return;
    int around[9];
    for (int i = 0; i < 9; i++) {
        around[i] = response_at(pixel + (i / 3 - 1) * stride + i % 3 - 1, stride);
        if (around[i] + (i < 4) > own)
            return;
    }
    const keypoint_place peak = {own, x, y, vertex_of(around[3], own, around[5]),
                                 vertex_of(around[1], own, around[7])};
    peaks[y / strip.x * strip.y + atomic_inc(&counts[y / strip.x])] = peak;
}

// A work item takes one peak. `quotas` has the first place of each strip's keypoints, and then the
// end of the last strip's. They are stored from the strongest on.
kernel void describe_peaks(global const ushort *restrict smoothed, int2 size, int room,
                           global const int *restrict counts,
                           global const keypoint_place *restrict peaks,
                           global const int *restrict quotas, int first_strip,
                           global keypoint_place *restrict places,
                           global char *restrict descriptors)
{
    const int strip = get_global_id(1), count = counts[strip],
              end = quotas[first_strip + strip + 1], stride = size.x + 2 * KEYPOINT_REACH;
    if (get_global_id(0) >= count)
        return;
    peaks += strip * room;
    keypoint_place own = peaks[get_global_id(0)];
    int place = quotas[first_strip + strip];
    for (int i = 0; i < count && place < end; i++)
        place += is_stronger(peaks[i], own);
    if (place == end)
        return;
    global const ushort *pixel = pixel_of(smoothed, stride, own.x, own.y);
    int bins[ANGLE_BINS];
    count_angles(pixel, stride, own, bins);
    own.angle = angle_at_bin(bins, highest_bin(bins));
    places[place] = own;
    describe_keypoint(pixel, stride, own,
                      (global signed char *)&descriptors[place * DESCRIPTOR_VALUES]);
}

// The floats hold small integers, so their products are exact.
kernel void find_nearest(global const keypoint_place *restrict places,
                         global const char16 *restrict descriptors, int count,
                         global const float16 *restrict known, int known_count, int set,
                         global nearest_descriptor *restrict results)
{
    const int index = get_global_id(1) * get_global_size(0) + get_global_id(0);
    if (index >= count || places[index].response == 0)
        return;
    const float16 first = convert_float16(descriptors[2 * index]),
                  second = convert_float16(descriptors[2 * index + 1]);
    nearest_descriptor best = {0, INT_MIN};
    // There are too few keypoints to hide the loads' latency behind each other.
#pragma unroll 4
    for (int i = 0; i < known_count; i++) {
        const float16 products = first * known[2 * i] + second * known[2 * i + 1];
        const float4 sums = products.lo.lo + products.lo.hi + products.hi.lo + products.hi.hi;
        const nearest_descriptor own = {i, (int)(sums.x + sums.y + sums.z + sums.w)};
        best = own.product > best.product ? own : best;
    }
    results[set * count + index] = best;
}
