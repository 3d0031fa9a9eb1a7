// Otsu's method, in integers and in the common subset of C and OpenCL C. The includer defines
// `wide`, an unsigned type of 64 bits.

#define GRAY_LEVELS 256

// What a picture of a single gray level is split at.
#define OTSU_FALLBACK 128

// The variance between the dark class of `dark_count` pixels, whose levels add up to `dark_sum`,
// and the rest. It has 46 bits after the point, and is zero if either class is empty.
static inline wide otsu_merit(wide dark_count, wide dark_sum, wide count, wide sum)
{
    const wide light_count = count - dark_count;
    if (dark_count == 0 || light_count == 0)
        return 0;
    const wide gap = ((sum - dark_sum) << 23) / light_count - (dark_sum << 23) / dark_count;
    return (gap * dark_count / count) * (gap * light_count / count);
}
