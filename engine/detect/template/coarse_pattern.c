#include "detect/template/coarse_pattern.h"

#include "core/memory.h"

// A smaller reduction matches too much, and one that keeps less loses what tells it from others.
enum { FEWEST_PIXELS = 200, SHORTEST_SIDE = 5 };
static const double least_share = 0.3, least_cosine = 0.8;

// For noise that a reduction does not average away, by method.
static const double margins[] = {[LF_NCC] = 0.03, [LF_SSD] = 0.005};
static const double lowest_limit = 0.01;

static bool is_usable(const lf_reduction *reduction)
{
    const lf_pattern *pattern = &reduction->pattern;
    return pattern->count >= FEWEST_PIXELS &&
           FFMIN(pattern->width, pattern->height) >= SHORTEST_SIDE &&
           reduction->share >= least_share && cos(reduction->angle) >= least_cosine;
}

bool lf_coarsen(lf_pattern *pattern, double size_ratio, lf_coarsening *coarsening, lf_error *error)
{
    *coarsening = (lf_coarsening){0};
    for (int shift = LF_SHIFTS - 1; shift > 0; shift--) {
        lf_reduction reduction;
        const bool ok = lf_reduce(&reduction, pattern, shift, error);
        if (ok && is_usable(&reduction)) {
            // The worst phase moves all pixels by (side - 1) / 2 both ways. Another size moves them
            // by this much on average, and small moves turn a pattern in proportion.
            const double by_phase = ((1 << shift) - 1) / sqrt(2);
            const double by_size =
                (size_ratio - 1) * hypot(pattern->width, pattern->height) / sqrt(12);
            const double both = hypot(1, by_size / by_phase);
            *coarsening =
                (lf_coarsening){shift, cos(fmin(reduction.angle * both, M_PI / 2)),
                                reduction.distance * both / sqrt((double)reduction.pattern.count)};
            FFSWAP(lf_pattern, *pattern, reduction.pattern);
        }
        lf_pattern_free(&reduction.pattern);
        if (!ok || coarsening->shift)
            return ok;
    }
    return true;
}

double lf_coarse_limit(const lf_coarsening *coarsening, lf_method method, double min_score)
{
    const double usual = method == LF_SSD ? 1 - hypot(1 - min_score, coarsening->difference / 255)
                                          : min_score * coarsening->cosine;
    return fmax(usual - margins[method], lowest_limit);
}
