// The one function that turns exact integer sums into a score. Every backend calls it, which is
// why their scores are equal to the last bit.
#pragma once

#include "search/pattern.h"

// The last compares edges (search/edges.h), and is for none of the functions here.
typedef enum { LF_NCC, LF_SSD, LF_SHAPE, LF_METHOD_COUNT } lf_method;

// Over the window's pixels where the pattern is opaque: their gray levels, the squares of those,
// and their products with the pattern.
typedef struct {
    int64_t sum, squares, products;
} lf_sums;

// From the sums of (level - 128) and its square over `count` pixels.
static inline lf_sums lf_sums_of_centred(int64_t count, int64_t sum, int64_t squares)
{
    return (lf_sums){.sum = sum + 128 * count, .squares = squares + 256 * sum + 128 * 128 * count};
}

static inline bool lf_can_score(lf_method method, const lf_pattern *pattern)
{
    return method == LF_SSD ? pattern->count > 0 : !lf_pattern_is_flat(pattern);
}

// From -1 to 1, never NaN. It does not fall when `products` rises.
double lf_score(lf_method method, const lf_pattern *pattern, lf_sums window);

// For ssd: a sum of squared differences that every window with at least this score stays under.
double lf_ssd_limit(const lf_pattern *pattern, double score);

// Compares chroma, sample by sample. It begins as all zeros.
typedef struct {
    double difference, strength;
} lf_color_tally;

static inline void lf_color_tally_add(lf_color_tally *tally, int seen, int wanted)
{
    // What compression and white balance leave of a gray surface's chroma, squared.
    const int noise = 4 * 4;
    tally->difference += (seen - wanted) * (seen - wanted);
    tally->strength += (seen - 128) * (seen - 128) + (wanted - 128) * (wanted - 128) + noise;
}

// The difference is 0 for equal chroma, about the strength for gray against colour, and more for
// opposite hues.
static inline bool lf_colors_match(const lf_color_tally *tally)
{
    return tally->strength > 0 && 2 * tally->difference <= tally->strength;
}
