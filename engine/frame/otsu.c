#include "frame/otsu.h"

typedef uint64_t wide;
#include "kernels/otsu.h"

int lf_otsu_level(const uint32_t *counts)
{
    wide count = 0, sum = 0, dark_count = 0, dark_sum = 0, best = 0;
    for (int level = 0; level < GRAY_LEVELS; level++) {
        count += counts[level];
        sum += counts[level] * (wide)level;
    }
    int result = OTSU_FALLBACK;
    for (int level = 0; level < GRAY_LEVELS; level++) {
        const wide merit = otsu_merit(dark_count, dark_sum, count, sum);
        result = merit > best ? level : result;
        best = FFMAX(merit, best);
        dark_count += counts[level];
        dark_sum += counts[level] * (wide)level;
    }
    return result;
}
