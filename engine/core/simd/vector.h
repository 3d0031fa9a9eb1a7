// Vectors as wide as the instruction set that this file is being compiled for. The build names that
// set in LF_ISA. Only what the compiler's vector extensions cannot say well uses intrinsics.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define FOR_THIS_ISA(prefix) JOIN(prefix, LF_ISA)

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));
typedef uint32_t uints __attribute__((vector_size(4 * LANES)));

INLINE uints load_uints(const void *address)
{
    uints value;
    memcpy(&value, address, sizeof value);
    return value;
}

INLINE floats to_floats(ints value)
{
    return __builtin_convertvector(value, floats);
}

INLINE ints load_bytes(const uint8_t *bytes)
{
#if LANES == 16
    return (ints)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i_u *)bytes));
#elif LANES == 8
    return (ints)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i_u *)bytes));
#else
    return (ints){bytes[0], bytes[1], bytes[2], bytes[3]};
#endif
}

// Bytes, or values of 16 bits.
INLINE ints load_samples(const uint8_t *row, ptrdiff_t x, bool is_wide)
{
    if (!is_wide)
        return load_bytes(&row[x]);
#if LANES == 16
    return (ints)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i_u *)&row[2 * x]));
#elif LANES == 8
    return (ints)_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i_u *)&row[2 * x]));
#else
    uint16_t deep[LANES];
    memcpy(deep, &row[2 * x], sizeof deep);
    return (ints){deep[0], deep[1], deep[2], deep[3]};
#endif
}

typedef int16_t shorts __attribute__((vector_size(4 * LANES)));
typedef uint16_t words __attribute__((vector_size(4 * LANES)));

INLINE shorts widen_bytes(const uint8_t *bytes)
{
#if LANES == 16
    return (shorts)_mm512_cvtepu8_epi16(_mm256_loadu_si256((const __m256i_u *)bytes));
#elif LANES == 8
    return (shorts)_mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i_u *)bytes));
#else
    uint8_t __attribute__((vector_size(8))) narrow;
    memcpy(&narrow, bytes, sizeof narrow);
    return __builtin_convertvector(narrow, shorts);
#endif
}

// The products of values up to 255, added in pairs. With AVX2 they may be any.
INLINE uints multiply_pairs(shorts a, shorts b)
{
#if LANES == 16
    return (uints)_mm512_madd_epi16((__m512i)a, (__m512i)b);
#elif LANES == 8
    return (uints)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#else
    const uints products = (uints)((words)a * (words)b);
    return (products & 0xffff) + (products >> 16);
#endif
}

// Two signed bytes, twice, as weigh_pairs takes them.
INLINE uint32_t weight_pair(int first, int second)
{
    return ((uint32_t)(uint8_t)first | (uint32_t)(uint8_t)second << 8) * 0x10001;
}

// Each pair of bytes times the two weights, added up.
INLINE words weigh_pairs(const uint8_t *pairs, uint32_t weights)
{
#if LANES == 16
    return (words)_mm512_maddubs_epi16((__m512i)load_uints(pairs), _mm512_set1_epi32((int)weights));
#elif LANES == 8
    return (words)_mm256_maddubs_epi16((__m256i)load_uints(pairs), _mm256_set1_epi32((int)weights));
#else
    const words both = (words)load_uints(pairs);
    return (both & 0xff) * (uint16_t)(int8_t)weights +
           (both >> 8) * (uint16_t)(int8_t)(weights >> 8);
#endif
}

// Four bytes for each lane, from `scale` times its index on. The scale is 1 or 4.
// Without optimisation, GCC's gather is a macro that converts its own mask to a signed type.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-conversion"
INLINE ints gather(const void *data, ints index, int scale)
{
#if LANES == 16
    return (ints)(scale == 4 ? _mm512_i32gather_epi32((__m512i)index, data, 4)
                             : _mm512_i32gather_epi32((__m512i)index, data, 1));
#elif LANES == 8
    return (ints)(scale == 4 ? _mm256_i32gather_epi32(data, (__m256i)index, 4)
                             : _mm256_i32gather_epi32(data, (__m256i)index, 1));
#else
    int32_t found[LANES];
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        memcpy(&found[lane], (const uint8_t *)data + (ptrdiff_t)index[lane] * scale, sizeof *found);
    return (ints){found[0], found[1], found[2], found[3]};
#endif
}
#pragma GCC diagnostic pop

INLINE floats square_roots(floats value)
{
#if LANES == 16
    return _mm512_sqrt_ps(value);
#elif LANES == 8
    return _mm256_sqrt_ps(value);
#else
    return (floats){sqrtf(value[0]), sqrtf(value[1]), sqrtf(value[2]), sqrtf(value[3])};
#endif
}

INLINE floats at_least(floats value, float floor)
{
#if LANES == 16
    return _mm512_max_ps(value, _mm512_set1_ps(floor));
#elif LANES == 8
    return _mm256_max_ps(value, _mm256_set1_ps(floor));
#else
    const ints is_above = value > floor;
    return (floats)(((ints)value & is_above) | ((ints)((floats){0} + floor) & ~is_above));
#endif
}

// One bit for each lane in which that holds.
INLINE unsigned lanes_at_least(floats value, floats limit)
{
#if LANES == 16
    return _mm512_cmp_ps_mask(value, limit, _CMP_GE_OQ);
#elif LANES == 8
    return (unsigned)_mm256_movemask_ps((__m256)(value >= limit));
#else
    const ints holds = value >= limit;
    return (unsigned)((holds[0] & 1) | (holds[1] & 2) | (holds[2] & 4) | (holds[3] & 8));
#endif
}

// Each lane plus all the lanes before it.
INLINE uints prefix_sums(uints value)
{
#if LANES == 16
    const __m512i zero = _mm512_setzero_si512();
    value += (uints)_mm512_alignr_epi32((__m512i)value, zero, 15);
    value += (uints)_mm512_alignr_epi32((__m512i)value, zero, 14);
    value += (uints)_mm512_alignr_epi32((__m512i)value, zero, 12);
    return value + (uints)_mm512_alignr_epi32((__m512i)value, zero, 8);
#elif LANES == 8
    value += (uints)_mm256_slli_si256((__m256i)value, 4);
    value += (uints)_mm256_slli_si256((__m256i)value, 8);
    const __m256i ends = _mm256_shuffle_epi32((__m256i)value, 0xff);
    return value + (uints)_mm256_permute2x128_si256(ends, ends, 0x08);
#else
    value += (uints){0, value[0], value[1], value[2]};
    return value + (uints){0, 0, value[0], value[1]};
#endif
}

// totals[i] becomes the sum of the first i values, modulo 2^32. It works in whole vectors.
static inline void running_totals(uint32_t *totals, const int32_t *values, int count)
{
    uints before = {0};
    for (int x = 0; x <= count; x += LANES) {
        const uints own = *(const uints *)&values[x], within = prefix_sums(own);
        *(uints *)&totals[x] = before + (within - own);
        before += within[LANES - 1];
    }
}

// Transposes the 4x4 block in each 128-bit part of four vectors.
INLINE void transpose_quads(floats *v)
{
#if LANES == 4
    const floats a = v[0], b = v[1], c = v[2], d = v[3];
    UNROLLED
    for (int i = 0; i < 4; i++)
        v[i] = (floats){a[i], b[i], c[i], d[i]};
#else
#if LANES == 16
#define OP(name) _mm512_##name##_ps
#else
#define OP(name) _mm256_##name##_ps
#endif
    const floats a = OP(unpacklo)(v[0], v[1]), b = OP(unpacklo)(v[2], v[3]);
    const floats c = OP(unpackhi)(v[0], v[1]), d = OP(unpackhi)(v[2], v[3]);
    v[0] = OP(shuffle)(a, b, 0x44);
    v[1] = OP(shuffle)(a, b, 0xee);
    v[2] = OP(shuffle)(c, d, 0x44);
    v[3] = OP(shuffle)(c, d, 0xee);
#undef OP
#endif
}

INLINE void transpose(floats v[LANES])
{
    UNROLLED
    for (int i = 0; i < LANES; i += 4)
        transpose_quads(&v[i]);
#if LANES == 16
    UNROLLED
    for (int i = 0; i < 4; i++) {
        const floats a = _mm512_shuffle_f32x4(v[i], v[i + 4], 0x44);
        const floats b = _mm512_shuffle_f32x4(v[i + 8], v[i + 12], 0x44);
        const floats c = _mm512_shuffle_f32x4(v[i], v[i + 4], 0xee);
        const floats d = _mm512_shuffle_f32x4(v[i + 8], v[i + 12], 0xee);
        v[i] = _mm512_shuffle_f32x4(a, b, 0x88);
        v[i + 4] = _mm512_shuffle_f32x4(a, b, 0xdd);
        v[i + 8] = _mm512_shuffle_f32x4(c, d, 0x88);
        v[i + 12] = _mm512_shuffle_f32x4(c, d, 0xdd);
    }
#elif LANES == 8
    UNROLLED
    for (int i = 0; i < 4; i++) {
        const floats low = _mm256_permute2f128_ps(v[i], v[i + 4], 0x20);
        v[i + 4] = _mm256_permute2f128_ps(v[i], v[i + 4], 0x31);
        v[i] = low;
    }
#endif
}
