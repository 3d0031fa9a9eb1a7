// The patterns that a backend searches for: each size of each template, without its transparent
// margin, and reduced if the search is fast.
#pragma once

#include "detect/template/coarse_pattern.h"
#include "detect/template/examiner.h"

typedef struct {
    int template;
    lf_size size; // with the margin
    lf_rect core; // within that
    lf_coarsening coarsening;
} lf_pattern_source;

// The caller sets the first two fields, and the rest to zero.
typedef struct {
    const lf_examiner *examiner;
    bool reuses; // see lf_plan
    LF_LIST(lf_pattern) patterns;
    LF_LIST(lf_pattern_source) sources;
    LF_LIST(lf_method) methods;
    LF_LIST(lf_peaks) peaks;
    LF_LIST(double) limits, usual_limits;
} lf_pattern_set;

void lf_pattern_set_free(lf_pattern_set *set);

// Adds the sizes of the examiner's template of that number. After a failure it is as it was.
bool lf_pattern_set_add(lf_pattern_set *set, int template, lf_error *error);

void lf_pattern_set_plan(const lf_pattern_set *set, lf_plan *plan);

// A candidate is in doubt until its size is refined and its colours are checked.
lf_hit_limit lf_candidate_limit(const lf_scaled_template *scaled, double min_score);

// The first two are by template.
typedef struct {
    lf_regions peaks;
    lf_regions guesses; // of reduced patterns: near a peak, and with the score that they had there
    bool is_crowded;    // there were too many to list
} lf_candidates;

// Replaces the contents of `found`. The limits are by template.
bool lf_pattern_set_search(lf_pattern_set *set, lf_backend *backend, const AVFrame *frame,
                           const lf_limits *limits, lf_candidates *found, lf_error *error);
