// All the detectors that some options ask for, in frames of one format.
//
// Submit up to lf_detectors_capacity frames, and collect them in the same order. One thread at a
// time may call, except that another may meanwhile prepare a backend.
#pragma once

#include "detect/detector.h"

typedef struct lf_detectors lf_detectors;

// The set of lf_kind_options with just the kind of that name, such as "faces". 0 if there is none.
unsigned lf_kind_named(const char *name);

// The name of the first kind in such a set, or null.
const char *lf_kind_name(unsigned set);

// Whether the options ask for any.
bool lf_detects(const lf_detection_options *options);

// Whether they differ in nothing but the score limits.
bool lf_detection_alike(const lf_detection_options *a, const lf_detection_options *b);

// They copy the options and the format.
lf_detectors *lf_detectors_create(const lf_detector_setup *setup, lf_error *error);

// Lets new ones go on with what those that they replace have been following.
void lf_detectors_inherit(lf_detectors *detectors, const lf_detectors *earlier);

// They are counted: the last release destroys them.
lf_detectors *lf_detectors_retain(lf_detectors *detectors);
void lf_detectors_release(lf_detectors **detectors);

// What they were created with, but for the notifier.
const lf_detector_setup *lf_detectors_setup(const lf_detectors *detectors);

// Whether new ones would do the same. The score limits are each request's own.
bool lf_detectors_suit(const lf_detectors *detectors, const lf_detection_options *options,
                       const lf_format *format);

// False if a frame of its appearance needs other ones.
bool lf_detectors_take(const lf_detectors *detectors, const AVFrame *frame);

// The templates come first. The lowest series of ids that is in use is renumbered to 0.
const lf_labels *lf_detectors_labels(const lf_detectors *detectors);

// The label that stands for the same things among the other detectors, or -1.
int lf_detectors_same_label(const lf_detectors *detectors, int label, const lf_detectors *other);

// Builds what they need on that backend, unless they have it. It may compile and tune for seconds.
bool lf_detectors_prepare(lf_detectors *detectors, lf_backend_kind backend, lf_error *error);

// That of the costliest.
lf_search_cost lf_detectors_cost(const lf_detectors *detectors, lf_backend_kind backend);

// How many frames are worth having under way on a prepared backend.
int lf_detectors_capacity(const lf_detectors *detectors, lf_backend_kind backend);

// Starts on a frame, and returns at once.
void lf_detectors_submit(lf_detectors *detectors, const lf_detect_request *request);

// Fills the empty `found`, which is to be freed after a failure too. It does whatever work
// submitting has left undone, so a frame can also be collected alone, or again after a failure.
bool lf_detectors_collect(lf_detectors *detectors, const lf_detect_request *request,
                          lf_detections *found, lf_error *error);

// The next frame on that backend reuses nothing from the last one. It changes only the time.
void lf_detectors_forget(lf_detectors *detectors, lf_backend_kind backend);

// After the last frame of a file: sets the shortfall if something that was asked for never came.
void lf_detectors_conclude(const lf_detectors *detectors, lf_shortfall *shortfall);

// Moves each region of another frame to the best match near it, of about its size, even partly out
// of the picture. Where none is good enough to be kept, the region stays as it is.
bool lf_detectors_relocate(lf_detectors *detectors, const AVFrame *frame, lf_regions *regions,
                           const lf_search_options *search, lf_error *error);
