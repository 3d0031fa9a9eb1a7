// The simplest kernel there is: what `lumafuse bench` measures a device's memory with.
kernel void add(global const float4 *a, global const float4 *b, global float4 *sum)
{
    const size_t i = get_global_id(0);
    sum[i] = a[i] + b[i];
}
