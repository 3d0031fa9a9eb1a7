#include "core/statistics.h"

#include <libavutil/common.h>
#include <math.h>
#include <stdlib.h>

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double lf_median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static const double smallest_ms = 1e-4;
static const double bins_per_e = 100;

int lf_histogram_add(lf_histogram *histogram, double ms)
{
    const int bin = (int)fmin(round(log(fmax(ms, smallest_ms) / smallest_ms) * bins_per_e),
                              LF_HISTOGRAM_BINS - 1);
    histogram->bins[bin]++;
    histogram->count++;
    histogram->max = fmax(histogram->max, ms);
    return bin;
}

int lf_histogram_bin(const lf_histogram *histogram, double share)
{
    int64_t seen = histogram->bins[0];
    int bin = 0;
    while ((double)seen < share * (double)histogram->count)
        seen += histogram->bins[++bin];
    return bin;
}

double lf_histogram_percentile(const lf_histogram *histogram, double share)
{
    const int bin = lf_histogram_bin(histogram, share);
    return bin == 0 ? 0 : fmin(smallest_ms * exp(bin / bins_per_e), histogram->max);
}

void lf_equations_add(lf_equations *equations, const double *factors, double value, double weight)
{
    for (int row = 0; row < equations->count; row++) {
        for (int column = 0; column < equations->count; column++)
            equations->matrix[row][column] += weight * factors[row] * factors[column];
        equations->right[row] += weight * factors[row] * value;
    }
}

bool lf_equations_solve(lf_equations *equations)
{
    const int count = equations->count;
    for (int pivot = 0; pivot < count; pivot++) {
        const double *own = equations->matrix[pivot];
        if (!(own[pivot] > 0))
            return false;
        for (int row = 0; row < count; row++) {
            const double share = row == pivot ? 0 : equations->matrix[row][pivot] / own[pivot];
            for (int column = pivot + 1; column < count; column++)
                equations->matrix[row][column] -= share * own[column];
            equations->right[row] -= share * equations->right[pivot];
        }
    }
    for (int i = 0; i < count; i++)
        equations->right[i] /= equations->matrix[i][i];
    return true;
}
