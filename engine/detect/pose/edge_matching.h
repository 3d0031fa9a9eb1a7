// Pose hypotheses by shape-based matching, in the manner of Steger and of LINE-2D. Each step in
// scale and angle has a sparse pattern of edge directions, which the backend tries at every
// position of a coarse pyramid level. search/edges.h defines the score.
#pragma once

#include "detect/pose/pose_template.h"
#include "detect/pose/pyramid.h"
#include "detect/template/matcher.h"

// It begins as all zeros. The first three lists run in parallel.
typedef struct {
    LF_LIST(edge_pattern) patterns;
    LF_LIST(struct lf_edge_source) sources;
    LF_LIST(edge_test) tests;
    lf_edge_places places;
} lf_edge_matcher;

void lf_edge_matcher_free(lf_edge_matcher *matcher);

// In perspective there is only one pattern, for templates that are too plain to have keypoints.
bool lf_edge_matcher_add(lf_edge_matcher *matcher, const lf_pose_template *templ, int label,
                         lf_error *error);

// Keeps only the first `count` patterns.
void lf_edge_matcher_truncate(lf_edge_matcher *matcher, int count);

// Builds the whole pyramid, and appends to `hypotheses`. The limits are indexed by label.
bool lf_edge_matcher_run(lf_edge_matcher *matcher, const lf_search_call *call, lf_pyramid *pyramid,
                         lf_workers *workers, const lf_limits *limits, lf_hypotheses *hypotheses,
                         lf_error *error);
