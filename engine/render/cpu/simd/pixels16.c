#include "core/simd/vector.h"
#include "render/cpu/functions.h"

typedef uint16_t sample;

INLINE void look_up(sample *target, const sample *source, int count, const sample *curve, int top)
{
    for (int x = 0; x < count; x++)
        target[x] = curve[FFMIN(source[x], top)];
}

#include "render/cpu/simd/filter_loops.h"

const lf_sample_functions FOR_THIS_ISA(lf_deep_samples_) = {filter_loops, sum_windows};
