#include "search/score.h"

#include <math.h>

double lf_score(lf_method method, const lf_pattern *pattern, lf_sums window)
{
    const int64_t count = pattern->count;
    if (method == LF_SSD) {
        const int64_t difference = window.squares - 2 * window.products + pattern->squares;
        return 1 - sqrt((double)FFMAX(difference, 0) / (double)count) / 255;
    }
    if (lf_is_flat(count, window.sum, window.squares) || lf_pattern_is_flat(pattern))
        return 0;
    const double covariance = (double)(count * window.products - window.sum * pattern->sum);
    const double spreads = (double)lf_spread(count, window.sum, window.squares) *
                           (double)lf_spread(count, pattern->sum, pattern->squares);
    return av_clipd(covariance / sqrt(spreads), -1, 1);
}

double lf_ssd_limit(const lf_pattern *pattern, double score)
{
    const double rms = (1 - score) * 255;
    return rms * rms * (double)pattern->count * (1 + 1e-9) + 1;
}
