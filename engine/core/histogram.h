// Percentiles of any number of durations in constant memory, to within half a percent.
#pragma once

#include <stdint.h>

enum { LF_HISTOGRAM_BINS = 2048 };

typedef struct {
    uint32_t bins[LF_HISTOGRAM_BINS];
    int64_t count;
    double max;
} lf_histogram;

// Returns its bin.
int lf_histogram_add(lf_histogram *histogram, double ms);

// `share` is 0.5 for the median. An empty histogram gives 0.
int lf_histogram_bin(const lf_histogram *histogram, double share);
double lf_histogram_percentile(const lf_histogram *histogram, double share);
