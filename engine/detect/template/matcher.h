// The interface of the two template matchers. Each finds images in a frame, one match per instance.
#pragma once

#include "detect/detector.h"
#include "search/searcher.h"

// The score limits for one image.
typedef struct {
    double min_score;
    double floor;  // weaker matches down to this are listed too; it changes no hit
    bool may_skip; // leaving out some of its matches does not set `is_crowded`
} lf_limits;

typedef struct {
    const lf_regions *matches; // by image and best first; a label is the image's number
    bool is_crowded;           // there were too many candidates to look at all
} lf_matches;

// What a matcher needs to search one frame on a backend. See lf_searcher_search.
typedef struct {
    lf_searcher *searcher;
    lf_upload *upload;
    lf_stage_times *times;
} lf_search_call;

// `self` is what `create` returned. `limits` has an entry for each image.
typedef struct {
    // The options give the search area, which must lie within the picture. The hardware must
    // outlive the matcher.
    void *(*create)(const lf_search_options *options, const lf_hardware *hardware, int most_images,
                    lf_error *error);
    void (*destroy)(void *self);
    // Images are numbered as they are added, and must outlive the matcher. A failure, such as an
    // image larger than the picture, leaves it unchanged. Pixels are `aspect` times as wide as
    // high. See lf_template_lengths for `omission`.
    bool (*add)(void *self, const lf_template *image, const lf_search_options *options,
                double aspect, lf_error *omission, lf_error *error);
    void (*plan)(const void *self, lf_search_plan *plan);
    // The matches last until the next call.
    bool (*find)(void *self, const lf_search_call *call, const AVFrame *frame,
                 const lf_limits *limits, lf_matches *found, lf_error *error);
    // See lf_detectors_relocate. A region has no match if its label is negative, or if its image
    // cannot have that size. The resulting score may be under the limit.
    bool (*relocate)(void *self, const AVFrame *frame, const lf_limits *limits, lf_regions *regions,
                     lf_error *error);
    // May be null. It builds what the matcher itself needs beside a new searcher on a device.
    bool (*prepare)(void *self, const lf_commands *commands, lf_error *error);
} lf_matcher_kind;

// Correlates whole patterns at every position, without rotation.
extern const lf_matcher_kind lf_upright_matcher;

// For angles, perspective and `shape`: fits poses that edges or keypoints suggest.
extern const lf_matcher_kind lf_pose_matcher;
