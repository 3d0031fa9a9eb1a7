// Guesses in perspective, from the keypoints that a frame shares with views of each template.
#pragma once

#include "detect/pose/consensus.h"
#include "detect/pose/pyramid.h"
#include "detect/pose/views.h"

typedef struct {
    int model;
    lf_views views;
} lf_viewed_model;

// It begins as all zeros.
typedef struct {
    LF_LIST(lf_viewed_model) models;
    LF_LIST(lf_scratch_block) scratch; // for each thread
} lf_keypoint_guesser;

void lf_keypoint_guesser_free(lf_keypoint_guesser *guesser);

// After a failure it is as it was.
bool lf_keypoint_guesser_add(lf_keypoint_guesser *guesser, const lf_model *model, int number,
                             const lf_pose_functions *functions, lf_error *error);

// Appends to `guesses`. The pyramid must be complete.
bool lf_keypoint_guesser_run(lf_keypoint_guesser *guesser, const lf_pyramid *pyramid,
                             lf_workers *workers, lf_guesses *guesses, lf_error *error);
