// All the detectors that some options ask for, in frames of one format. Their labels form one
// list, which begins with the templates and the face. One thread at a time, except that any may
// make a plan or a copy.
#pragma once

#include "detect/detector.h"

typedef struct lf_detectors lf_detectors;

// Whether the options ask for any.
bool lf_detects(const lf_detection_options *options);

lf_detectors *lf_detectors_create(const lf_detector_setup *setup, lf_error *error);

// The same for frames of another appearance than the plain one. They share what they can with
// `base`, which they hold.
lf_detectors *lf_detectors_adapt(lf_detectors *base, const lf_appearance *appearance,
                                 const lf_hardware *hardware, lf_notifier notifier,
                                 lf_error *error);

// The same again, for another thread with workers of its own.
lf_detectors *lf_detectors_copy(const lf_detectors *detectors, const lf_hardware *hardware,
                                lf_error *error);

// Whether a frame's detections depend on nothing but its pixels, so that a copy can make them.
bool lf_detectors_are_stateless(const lf_detectors *detectors);

// They are counted: the last release destroys them.
lf_detectors *lf_detectors_retain(lf_detectors *detectors);
void lf_detectors_release(lf_detectors **detectors);

// Whether new ones would do the same. The score limits are each request's own.
bool lf_detectors_suit(const lf_detectors *detectors, const lf_detection_options *options,
                       const lf_format *format);

// The label that stands for the same things among the other detectors, or -1.
int lf_detectors_same_label(const lf_detectors *detectors, int label, const lf_detectors *other);

const lf_format *lf_detectors_format(const lf_detectors *detectors);
int lf_detectors_label_count(const lf_detectors *detectors);
const char *lf_detectors_label(const lf_detectors *detectors, int label);
lf_mask lf_detectors_mask(const lf_detectors *detectors, int label);
bool lf_detectors_have_looks(const lf_detectors *detectors, int label);
unsigned lf_detectors_shapes(const lf_detectors *detectors);

// Each kind counts its ids in a series of its own, so that adding one renumbers no earlier kind:
// faces, then templates, then boxes. The first that is in use counts from 1.
int lf_detectors_id_series(const lf_detectors *detectors, int label);

// Whether any of them has hits.
bool lf_detectors_are_tracked(const lf_detectors *detectors);

// A plan without a chain. The detectors must outlive the backends that are made from it.
lf_plan lf_detectors_plan(const lf_detectors *detectors);

// Replaces the contents of `found`.
bool lf_detectors_run(lf_detectors *detectors, const lf_detect_request *request,
                      lf_detections *found, lf_error *error);

// See lf_detector_kind for these two.
bool lf_detectors_relocate(lf_detectors *detectors, const AVFrame *frame, lf_regions *regions,
                           const lf_search_options *search, lf_error *error);
void lf_detectors_conclude(const lf_detectors *detectors, lf_notifier notifier);

// Replaces the contents of `copy`.
bool lf_detections_copy(lf_detections *copy, const lf_detections *found, lf_error *error);
void lf_detections_free(lf_detections *found);
