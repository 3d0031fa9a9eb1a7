// Halves and the matrix instruction on NVIDIA's GPUs, from Ampere on. Their OpenCL has neither, but
// takes PTX.

INLINE uint2 pack(float4 chunk)
{
    uint low, high;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(low) : "f"(chunk.y), "f"(chunk.x));
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(high) : "f"(chunk.w), "f"(chunk.z));
    return (uint2)(low, high);
}

INLINE float2 unpack_pair(uint halves)
{
    float first, second;
    asm("{.reg .b16 low, high; mov.b32 {low, high}, %2; cvt.f32.f16 %0, low; cvt.f32.f16 %1, high;}"
        : "=f"(first), "=f"(second)
        : "r"(halves));
    return (float2)(first, second);
}

INLINE float4 unpack(uint2 halves)
{
    return (float4)(unpack_pair(halves.x), unpack_pair(halves.y));
}

// The instruction needs no memory to pass values between work items.
#define WARP_MEMORY

// Adds the product of a 16x16 and a 16x8 matrix, which are spread over the 32 items of a warp.
#define MULTIPLY_ADD(sums, upper, lower, weights)                                          \
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, "       \
                 "{%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"                                  \
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])              \
                 : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(weights.x), \
                   "r"(weights.y))
