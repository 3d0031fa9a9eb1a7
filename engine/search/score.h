// The one function that turns exact integer sums into a score. Every backend calls it, which is
// why their scores are equal to the last bit.
#pragma once

#include "search/pattern.h"

typedef enum { LF_NCC, LF_SSD } lf_method;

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

// From -1 to 1, never NaN. It does not fall when `products` rises.
double lf_score(lf_method method, const lf_pattern *pattern, lf_sums window);

// For ssd: a sum of squared differences that every window with at least this score stays under.
double lf_ssd_limit(const lf_pattern *pattern, double score);
