// Medians, percentiles and least squares.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Sorts the values, of which there is at least one.
double lf_median(double *values, int count);

enum { LF_HISTOGRAM_BINS = 2048 };

// Gives percentiles of any number of durations in constant memory, to within half a percent.
typedef struct {
    uint32_t bins[LF_HISTOGRAM_BINS];
    int64_t count;
    double max;
} lf_histogram;

// Returns the bin that the duration went into.
int lf_histogram_add(lf_histogram *histogram, double ms);

// `share` is 0.5 for the median. An empty histogram gives 0.
int lf_histogram_bin(const lf_histogram *histogram, double share);
double lf_histogram_percentile(const lf_histogram *histogram, double share);

enum { LF_MOST_UNKNOWNS = 8 };

// The normal equations of a small least-squares problem. The matrix is symmetric.
typedef struct {
    int count;
    double matrix[LF_MOST_UNKNOWNS][LF_MOST_UNKNOWNS], right[LF_MOST_UNKNOWNS];
} lf_equations;

// Adds the observation that the unknowns, times these factors, add up to `value`.
void lf_equations_add(lf_equations *equations, const double *factors, double value, double weight);

// Leaves the unknowns in `right`. False if the equations do not determine them.
bool lf_equations_solve(lf_equations *equations);
