// From peaks to hits. A peak is a position that reaches the score limit and that none of its eight
// neighbours beats; finding all of them is a backend's job.
#pragma once

#include "core/memory.h"
#include "search/pattern.h"

typedef struct {
    int x, y;
    double score;
} lf_peak;

typedef LF_LIST(lf_peak) lf_peaks;

// Keeps the hits, best first: at most `max_hits`, and none that overlaps a better one by an IoU of
// more than 0.3. The order in which the peaks come makes no difference.
bool lf_select_hits(lf_peaks *peaks, const lf_pattern *pattern, int max_hits, lf_error *error);

// `count` hits, and up to `most` as long as their scores leave them in doubt.
typedef struct {
    int count, most;
    double doubtful_from, doubtful_below;
} lf_hit_limit;

static inline bool lf_hit_limit_takes(const lf_hit_limit *limit, int taken, double score)
{
    return taken < limit->count ||
           (taken < limit->most && score >= limit->doubtful_from && score < limit->doubtful_below);
}

bool lf_select_hits_within(lf_peaks *peaks, const lf_pattern *pattern, const lf_hit_limit *limit,
                           lf_error *error);
