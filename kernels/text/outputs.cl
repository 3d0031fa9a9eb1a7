// Shrinks the outputs of the networks for text before they go to the host. A NaN becomes a sure
// pixel of text or stays a NaN, and so cannot pass for the absence of text.

kernel void map_to_bytes(global const float *map, global uchar *levels, int count)
{
    const int i = get_global_id(0);
    if (i < count)
        levels[i] = isnan(map[i]) ? 255 : convert_uchar_sat(map[i] * 255);
}

// Each stands for some classes: the best, its logit, and the sum of the exponentials relative to
// it.
float4 join(float4 a, float4 b)
{
    const float4 high = b.y > a.y ? b : a, low = b.y > a.y ? a : b;
    return (float4)(high.xy, high.z + low.z * exp(low.y - high.y), 0);
}

// One work group finds the likeliest class of one step, from the input of the model's softmax. A
// result is its number and its probability.
kernel void best_classes(global const float *logits, int classes, global float2 *results)
{
    local float4 parts[256];
    const int item = get_local_id(0), items = get_local_size(0), step = get_group_id(0);
    global const float *own = logits + (size_t)step * classes;
    float4 best = (float4)(0, -MAXFLOAT, 0, 0);
    for (int i = item; i < classes; i += items)
        best = join(best, (float4)(i, own[i], 1, 0));
    parts[item] = best;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item > 0)
        return;
    for (int i = 1; i < items; i++)
        best = join(best, parts[i]);
    results[step] = (float2)(best.x, 1 / best.z);
}
