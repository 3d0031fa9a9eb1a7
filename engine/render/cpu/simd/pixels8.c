#include "core/simd/vector.h"
#include "render/cpu/functions.h"

typedef uint8_t sample;
typedef int8_t bytes __attribute__((vector_size(4 * LANES), aligned(1), may_alias));

#if LANES == 16
#define REPEAT_16(address) \
    (bytes) _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i_u *)(address)))
#define SHUFFLE(table, index) (bytes) _mm512_shuffle_epi8((__m512i)(table), (__m512i)(index))
#define LESS_16(index) (bytes) _mm512_subs_epi8((__m512i)(index), _mm512_set1_epi8(16))
#elif LANES == 8
#define REPEAT_16(address) \
    (bytes) _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i_u *)(address)))
#define SHUFFLE(table, index) (bytes) _mm256_shuffle_epi8((__m256i)(table), (__m256i)(index))
#define LESS_16(index) (bytes) _mm256_subs_epi8((__m256i)(index), _mm256_set1_epi8(16))
#endif

static void look_up(sample *target, const sample *source, int count, const sample *curve, int top)
{
    (void)top;
    int x = 0;
#if LANES > 4
    // A shuffle looks up 16 values, and gives 0 for a negative index. So each sixteenth of the
    // curve is kept as its difference from the one before, and all up to a value's own add up.
    bytes parts[16];
    UNROLLED
    for (int i = 0; i < 16; i++)
        parts[i] =
            REPEAT_16(&curve[16 * i]) ^ (i % 8 ? REPEAT_16(&curve[16 * i - 16]) : (bytes){0});
    for (; x + (int)sizeof(bytes) <= count; x += (int)sizeof(bytes)) {
        bytes low = *(const bytes *)&source[x], high = low ^ INT8_MIN, result = {0};
        UNROLLED
        for (int i = 0; i < 8; i++) {
            result ^= SHUFFLE(parts[i], low) ^ SHUFFLE(parts[8 + i], high);
            low = LESS_16(low);
            high = LESS_16(high);
        }
        *(bytes *)&target[x] = result;
    }
#endif
    for (; x < count; x++)
        target[x] = curve[source[x]];
}

#include "render/cpu/simd/filter_loops.h"

const lf_sample_functions FOR_THIS_ISA(lf_byte_samples_) = {filter_loops, sum_windows};
