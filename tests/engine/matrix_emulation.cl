// What kernels/infer/matrix_nvidia.cl does, for any device. It follows the PTX manual's layout of
// the fragments of mma.m16n8k16.

INLINE uint2 pack(float4 chunk)
{
    uint2 halves;
    vstore_half4(chunk, 0, (half *)&halves);
    return halves;
}

INLINE float4 unpack(uint2 halves)
{
    return vload_half4(0, (const half *)&halves);
}

#define WARP_MEMORY local float4 fragments[256][3];

// An item has the rows `item / 4` and 8 more of the left matrix, and that column of the right one.
// Its sums are in those rows, and in the columns `item % 4 * 2` and the next.
static void multiply_add(local float4 (*fragments)[3], float *sums, uint2 upper, uint2 lower,
                         uint2 weights)
{
    const int item = get_local_id(0), quad = item & ~3, warp = item & ~31;
    fragments[item][0] = unpack(upper);
    fragments[item][1] = unpack(lower);
    fragments[item][2] = unpack(weights);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < 4; i++)
        for (int part = 0; part < 4; part++)
            sums[i] += dot(fragments[quad + part][i / 2],
                           fragments[warp + 4 * (item % 4 * 2 + i % 2) + part][2]);
    barrier(CLK_LOCAL_MEM_FENCE);
}

#define MULTIPLY_ADD(sums, upper, lower, weights) \
    multiply_add(fragments, sums, upper, lower, weights)
