#include "core/histogram.h"

#include <libavutil/common.h>
#include <math.h>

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
