// From templates to boxes: decides which patterns the backend searches for, and judges its peaks.
// All of that happens on the host, the same whatever the backend.
#pragma once

#include "pipeline/lane.h"
#include "search/template.h"

typedef struct {
    lf_method method;
    double min_score;
    int max_hits;   // for each template and frame
    lf_rect region; // all zeros is the whole picture
} lf_search_options;

typedef struct {
    lf_boxes found; // by template, best first; they have no ids yet
    bool limited;   // a template had more hits than `max_hits`
} lf_matches;

typedef struct lf_finder lf_finder;

// Copies what it needs of the templates. Fails if one cannot fit into the picture.
lf_finder *lf_finder_create(const lf_templates *templates, const lf_search_options *options,
                            const lf_format *format, lf_error *error);
void lf_finder_destroy(lf_finder **finder);

// Fills in the search's part of a plan. The finder must outlive backends made from it.
void lf_finder_plan(const lf_finder *finder, lf_plan *plan);

// Searches the lane's current frame, replacing the contents of `matches`.
bool lf_finder_find(lf_finder *finder, lf_lane *lane, double min_score, lf_matches *matches,
                    lf_error *error);

void lf_matches_free(lf_matches *matches);
