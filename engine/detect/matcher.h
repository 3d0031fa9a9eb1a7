// From images to matches: has the backend search for their sizes, and its peaks examined, and keeps
// one match for each instance.
#pragma once

#include "detect/detector.h"

typedef struct lf_matcher lf_matcher;

// The hardware must outlive it.
lf_matcher *lf_matcher_create(const lf_search_options *options, const lf_format *format,
                              const lf_hardware *hardware, int most_images, lf_error *error);
void lf_matcher_destroy(lf_matcher **matcher);

// The images are numbered in the order of adding, and must outlive it. After a failure, such as
// that one does not fit into the picture, it is as it was.
bool lf_matcher_add(lf_matcher *matcher, const lf_template *image, lf_notifier notifier,
                    lf_error *error);

void lf_matcher_plan(const lf_matcher *matcher, lf_plan *plan);

typedef struct {
    const lf_regions *matches; // by image, best first, with its number as their label
    bool is_crowded;           // there were too many candidates to look at all
} lf_matches;

// Matches reach `min_score`, or their image's floor. They last until the next call.
bool lf_matcher_find(lf_matcher *matcher, lf_backend *backend, const AVFrame *frame,
                     double min_score, const double *floors, lf_matches *found, lf_error *error);

// See lf_detector_kind. A label that is no image's number, or a size that is none of that image's,
// has no match.
bool lf_matcher_relocate(lf_matcher *matcher, const AVFrame *frame, lf_regions *regions,
                         double min_score, lf_error *error);

// For qsort.
int lf_best_first(const void *first, const void *second);

// Across sizes, a refined region mostly inside another is the same instance, however small their
// IoU.
bool lf_is_same_instance(lf_rect a, lf_rect b, bool refined);
