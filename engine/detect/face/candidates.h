// Decides which of the model's sightings are faces. The survey gives candidates, and the doubtful
// ones among them get close looks, which can confirm or refute them.
#pragma once

#include "detect/face/yunet.h"

#define LF_USUAL_FACE_SCORE 0.7

typedef struct {
    lf_face_place place;
    double score;
    bool is_plain;            // the survey's view of it was neither turned nor lifted
    int looks[LF_LOOK_KINDS]; // their numbers, or -1
    double rank;              // of two in one place, the higher stays
    int order;                // settles ties
} lf_candidate;

typedef LF_LIST(lf_candidate) lf_candidates;

typedef struct {
    lf_rect picture, area; // the latter is searched
    double min_score;
    bool is_thorough;
} lf_face_rules;

// Replaces the candidates by one for each place that the survey has sighted, and the sheets by
// their close looks, of which there may be none.
bool lf_candidates_choose(lf_candidates *candidates, lf_sheets *looks, const lf_sightings *survey,
                          const lf_face_rules *rules, lf_error *error);

// Gives them their final scores and places, and drops those that are not even near misses.
bool lf_candidates_judge(lf_candidates *candidates, const lf_sheets *looks,
                         const lf_sightings *seen, const lf_face_rules *rules, lf_error *error);
