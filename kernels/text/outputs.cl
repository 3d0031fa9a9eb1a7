// Shrinks the outputs of the networks for text before they go to the host. A NaN becomes a sure
// pixel of text or a negative probability, and so cannot pass for the absence of text.

kernel void map_to_bytes(global const float *map, global uchar *levels, int count)
{
    const int i = get_global_id(0);
    if (i < count)
        levels[i] = isnan(map[i]) ? 255 : convert_uchar_sat(map[i] * 255);
}

// One work group finds the likeliest class of one step. A result is its number and its probability.
kernel void best_classes(global const float *probabilities, int classes, global float2 *results)
{
    local float2 bests[256];
    const int item = get_local_id(0), items = get_local_size(0), step = get_group_id(0);
    global const float *own = probabilities + (size_t)step * classes;
    float2 best = (float2)(0, -1);
    for (int i = item; i < classes; i += items)
        best = own[i] > best.y ? (float2)(i, own[i]) : best;
    bests[item] = best;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item > 0)
        return;
    for (int i = 1; i < items; i++)
        best = bests[i].y > best.y ? bests[i] : best;
    results[step] = best;
}
