// From templates to boxes: decides which patterns the backend searches for, and judges its peaks.
// All of that happens on the host, the same whatever the backend.
#pragma once

#include "backend/hardware.h"
#include "process/lane.h"
#include "search/template.h"

enum { LF_DEFAULT_MAX_HITS = 256 };

static inline double lf_default_min_score(lf_method method)
{
    return method == LF_SSD ? 0.95 : 0.8;
}

typedef struct {
    lf_method method;
    double min_score;
    int max_hits;     // for each template and frame
    lf_rect region;   // all zeros is the whole picture
    double scales[2]; // the smallest and the largest; zeros mean 1
    bool match_color;
} lf_search_options;

// Both lists go by template, best first, and have no ids yet.
typedef struct {
    lf_boxes found;
    lf_boxes missed; // the best few that reached their template's floor, but not the score limit
    bool limited;    // a template reached `max_hits`
} lf_matches;

typedef struct lf_finder lf_finder;

// The templates and the hardware must outlive it. Fails if a template cannot fit into the picture.
lf_finder *lf_finder_create(const lf_templates *templates, const lf_search_options *options,
                            const lf_format *format, const lf_hardware *hardware,
                            lf_notifier notifier, lf_error *error);
void lf_finder_destroy(lf_finder **finder);

// Fills in the search's part of a plan. The finder must outlive backends made from it.
void lf_finder_plan(const lf_finder *finder, lf_plan *plan);

// Searches the lane's current frame, replacing the contents of `matches`. `floors` has a score for
// each template from which misses are of interest, or is null; it changes nothing that is found.
bool lf_finder_find(lf_finder *finder, lf_lane *lane, double min_score, const double *floors,
                    lf_matches *matches, lf_error *error);

// Moves each box to the best match near it in this frame, and of about its size, even partly out of
// the picture. The score is minus infinity where there is none.
bool lf_finder_pursue(lf_finder *finder, const AVFrame *frame, lf_boxes *boxes, double min_score,
                      lf_error *error);

// How far a box may move between frames and still be near.
static inline int lf_near_distance(lf_rect box)
{
    return FFMAX(FFMAX(box.w, box.h) / 4, 8);
}

void lf_matches_free(lf_matches *matches);
