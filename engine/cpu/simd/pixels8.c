#include "cpu/functions.h"
#include "cpu/simd/vector.h"

typedef uint8_t sample;
#include "cpu/simd/filter_loops.h"

static void (*const loops[])(const lf_filter_job *) = FILTER_LOOPS;
extern void (*const FOR_THIS_ISA(lf_deep_loops_)[])(const lf_filter_job *);

static void expand_range(uint8_t *restrict gray, const uint8_t *restrict luma, int count)
{
    // 255 / 219 is 1 + 12 / 73, which keeps the arithmetic in 16 bits.
    for (int x = 0; x < count; x++) {
        const uint8_t floored = luma[x] < 16 ? 16 : luma[x];
        const uint8_t above_black = (uint8_t)((floored > 235 ? 235 : floored) - 16);
        gray[x] = (uint8_t)(above_black + (uint16_t)(above_black * 12 + 36) / 73);
    }
}

const lf_pixel_functions FOR_THIS_ISA(lf_pixel_) = {
    .filters = {loops, FOR_THIS_ISA(lf_deep_loops_)},
    .expand_range = expand_range,
};
