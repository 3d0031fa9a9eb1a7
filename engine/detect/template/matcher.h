// From images to matches, one for each instance. There are two ways, for different options.
#pragma once

#include "detect/detector.h"

// Of one image.
typedef struct {
    double min_score;
    double floor;  // from which matches are listed too; it changes nothing that is found
    bool may_skip; // its matches need not be complete
} lf_limits;

typedef struct {
    const lf_regions *matches; // by image, best first, with its number as their label
    bool is_crowded;           // there were too many candidates to look at all
} lf_matches;

// `self` is what `create` returned. All `limits` are by image.
typedef struct {
    // Only the area of the options counts, which lies within the picture. The hardware must
    // outlive it.
    void *(*create)(const lf_search_options *options, const lf_hardware *hardware, int most_images,
                    lf_error *error);
    void (*destroy)(void *self);
    // The images are numbered in the order of adding, and must outlive it. After a failure, such as
    // that one does not fit into the picture, it is as it was. Pixels are `aspect` times as wide as
    // high. See lf_template_lengths for `omission`.
    bool (*add)(void *self, const lf_template *image, const lf_search_options *options,
                double aspect, lf_error *omission, lf_error *error);
    void (*plan)(const void *self, lf_plan *plan);
    // The matches last until the next call.
    bool (*find)(void *self, lf_backend *backend, const AVFrame *frame, const lf_limits *limits,
                 lf_matches *found, lf_error *error);
    // See lf_detector_kind. A label that is no image's number, or a size that is none of that
    // image's, has no match. The score may be under the limit.
    bool (*relocate)(void *self, const AVFrame *frame, const lf_limits *limits, lf_regions *regions,
                     lf_error *error);
} lf_matcher_kind;

// Has the backend correlate whole patterns, and scores at whole pixels.
extern const lf_matcher_kind lf_upright_matcher;

// For angles, perspective and `shape`: guesses from edges or keypoints, and fits each guess.
extern const lf_matcher_kind lf_pose_matcher;
