// Instruction sets. Every source in a folder named simd/ is compiled once for each of them, and
// exports a table of its functions. The best table that the processor can run is chosen at run
// time.
#pragma once

typedef enum { LF_SIMD_BEST, LF_SIMD_PORTABLE, LF_SIMD_AVX2, LF_SIMD_AVX512 } lf_simd;

// The best that the processor has and that is no newer than `limit`; never LF_SIMD_BEST.
static inline lf_simd lf_simd_choose(lf_simd limit)
{
#ifdef __x86_64__
    if ((limit == LF_SIMD_BEST || limit == LF_SIMD_AVX512) && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return LF_SIMD_AVX512;
    if (limit != LF_SIMD_PORTABLE && __builtin_cpu_supports("avx2") &&
        __builtin_cpu_supports("fma"))
        return LF_SIMD_AVX2;
#endif
    (void)limit;
    return LF_SIMD_PORTABLE;
}

static inline const char *lf_simd_name(lf_simd limit)
{
    const lf_simd simd = lf_simd_choose(limit);
    return simd == LF_SIMD_AVX512 ? "AVX-512" : simd == LF_SIMD_AVX2 ? "AVX2" : "portable C";
}

// Declares the tables NAME_portable, NAME_avx2 and NAME_avx512, and NAME_get(limit) to pick one.
#ifdef __x86_64__
#define LF_SIMD_PICK(name, simd)               \
    ((simd) == LF_SIMD_AVX512 ? &name##_avx512 \
     : (simd) == LF_SIMD_AVX2 ? &name##_avx2   \
                              : &name##_portable)
#else
#define LF_SIMD_PICK(name, simd) ((void)(simd), &name##_portable)
#endif
#define LF_SIMD_TABLES(type, name)                                 \
    extern const type name##_portable, name##_avx2, name##_avx512; \
    static inline const type *name##_get(lf_simd limit)            \
    {                                                              \
        const lf_simd simd = lf_simd_choose(limit);                \
        return LF_SIMD_PICK(name, simd);                           \
    }
