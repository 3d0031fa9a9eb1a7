// A template as the search sees it: gray levels and their sums.
#pragma once

#include "core/error.h"
#include "frame/format.h"

enum { LF_MIN_PATTERN_SIDE = 4, LF_MAX_PATTERN_PIXELS = 1 << 23, LF_SHIFTS = 4 };

// Vector loops may read this far past the end of a row of levels, masks or weights.
enum { LF_ROW_SLACK = 32 };

typedef struct {
    int width, height;
    int shift;                   // it is sought in the picture after halving that so many times
    uint8_t *levels;             // rows without padding; 0 where transparent
    uint8_t *mask;               // 1 where opaque and 0 elsewhere; null if all is opaque
    int64_t count, sum, squares; // over the opaque pixels
} lf_pattern;

// `levels` and `alpha` have rows without padding. Alpha may be null; under 128 it is transparent.
bool lf_pattern_init(lf_pattern *pattern, int width, int height, const uint8_t *levels,
                     const uint8_t *alpha, lf_error *error);
void lf_pattern_free(lf_pattern *pattern);

// What holds all values from `least` up, and is no smaller than the smallest pattern if the whole
// is not. Null values stand for all.
lf_rect lf_opaque_bounds(const uint8_t *values, int width, int height, int least);

// Cuts off the transparent margin, and returns where the rest lay.
lf_rect lf_pattern_crop(lf_pattern *pattern);

// How many places it has in an area.
static inline lf_size lf_positions_of(const lf_pattern *pattern, lf_size area)
{
    return (lf_size){area.width - pattern->width + 1, area.height - pattern->height + 1};
}

// The variance times the square of the pixel count.
static inline int64_t lf_spread(int64_t count, int64_t sum, int64_t squares)
{
    return count * squares - sum * sum;
}

// Whether the standard deviation is under one gray level.
static inline bool lf_is_flat(int64_t count, int64_t sum, int64_t squares)
{
    return count == 0 || lf_spread(count, sum, squares) < count * count;
}

static inline bool lf_pattern_is_flat(const lf_pattern *pattern)
{
    return lf_is_flat(pattern->count, pattern->sum, pattern->squares);
}

static inline double lf_pattern_mean(const lf_pattern *pattern)
{
    return (double)pattern->sum / (double)pattern->count;
}

// The sum of the squared deviations from the mean.
static inline double lf_pattern_energy(const lf_pattern *pattern)
{
    return (double)lf_spread(pattern->count, pattern->sum, pattern->squares) /
           (double)pattern->count;
}
