// A pattern is a template as the search sees it: gray levels and their sums. Its score against a
// window of the frame is the normalised cross-correlation, or comes from the squared differences.
#pragma once

#include "core/memory.h"
#include "frame/format.h"

enum { LF_MIN_PATTERN_SIDE = 4, LF_MAX_PATTERN_PIXELS = 1 << 23, LF_SHIFTS = 4 };

// Vector loops may read this far past the end of a row of levels, masks or weights.
enum { LF_ROW_SLACK = 32 };

typedef struct {
    int width, height;
    int shift;                   // how many times the picture is halved before it is searched
    uint8_t *levels;             // rows without padding; 0 where transparent
    uint8_t *mask;               // 1 where opaque and 0 elsewhere; null if all is opaque
    int64_t count, sum, squares; // over the opaque pixels
} lf_pattern;

// `levels` and `alpha` have rows without padding. Alpha may be null; under 128 it is transparent.
bool lf_pattern_init(lf_pattern *pattern, int width, int height, const uint8_t *levels,
                     const uint8_t *alpha, lf_error *error);
void lf_pattern_free(lf_pattern *pattern);

// The bounding box of the values that reach `least`, grown to LF_MIN_PATTERN_SIDE where there is
// room. It is the whole plane if there are none, or if `values` is null.
lf_rect lf_opaque_bounds(const uint8_t *values, int width, int height, int least);

// Cuts off the transparent margin, and returns where the rest lay.
lf_rect lf_pattern_crop(lf_pattern *pattern);

// How many positions it can take within an area.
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

// LF_SHAPE compares edges (search/edges.h). The functions here take only the other two.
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

// From -1 to 1, never NaN, and monotonic in `products`. Every backend calls this with exact sums,
// which is why their scores are equal to the last bit.
double lf_score(lf_method method, const lf_pattern *pattern, lf_sums window);

// For ssd: a sum of squared differences that every window with at least this score stays under.
double lf_ssd_limit(const lf_pattern *pattern, double score);

// A position that reaches the score limit, and that none of its eight neighbours beats.
typedef struct {
    int x, y;
    double score;
} lf_peak;

typedef LF_LIST(lf_peak) lf_peaks;

// Compares chroma, sample by sample. It begins as all zeros.
typedef struct {
    double difference, strength;
} lf_color_tally;

static inline void lf_color_tally_add(lf_color_tally *tally, int seen, int wanted)
{
    // The squared chroma that compression and white balance can give a gray surface.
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
