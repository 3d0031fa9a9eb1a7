// One way of finding regions in frames. docs/contributing.md says how to add one.
#pragma once

#include "detect/options.h"
#include "detect/shortfall.h"
#include "device/hardware.h"
#include "search/variants.h"

// A match that is no hit.
typedef struct {
    lf_region region;
    lf_method method;
    bool is_second_opinion; // see lf_search_options; it may well reach that method's usual limit
    bool is_face;
} lf_miss;

typedef LF_LIST(lf_miss) lf_misses;

typedef struct {
    lf_regions hits;  // by label, best first; the tracker gives them ids
    lf_regions fixed; // complete as they are, and not tracked
    lf_misses misses; // the best few that reached their floor
    lf_shortfall shortfall;
} lf_detections;

typedef struct {
    lf_timed_frame frame;
    lf_backend *backend;             // made from the detectors' plan
    lf_stage_times *times;           // for lf_backend_finish, where it searches more than the frame
    const lf_search_options *search; // only its two scores count
    // For each template, the score from which misses are of interest, or null. They change nothing
    // that is found.
    const double *floors;
} lf_detect_request;

// All but the notifier outlive the detector.
typedef struct {
    const lf_detection_options *options;
    const lf_format *format;
    const lf_hardware *hardware;
    lf_notifier notifier;
    lf_appearance appearance; // set by the detectors
} lf_detector_setup;

// `self` is what `create` returned. A detector counts its own labels from 0.
typedef struct {
    // No detector is made for none.
    int (*count_labels)(const lf_detection_options *options);
    const char *(*label)(const lf_detection_options *options, int label);
    // A bit for each lf_region_shape that its regions may have.
    unsigned (*shapes)(const lf_detection_options *options);
    void *(*create)(const lf_detector_setup *setup, lf_error *error);
    void (*destroy)(void *self);
    // Appends to the lists.
    bool (*detect)(void *self, const lf_detect_request *request, lf_detections *found,
                   lf_error *error);

    bool uses_appearance; // another is made when that changes
    bool is_stateless;    // it needs only the pixels, and may get the frames in any order
    bool has_looks;       // its instances can be told apart by their pixels, as faces can
    int id_series;        // see lf_detectors_id_series

    // The rest may be null, but a detector that has hits must relocate them.

    // Fills in what the backend is to search for.
    void (*plan)(const void *self, lf_plan *plan);
    // Moves each hit of another frame to the best match near it, of about its size, even partly
    // out of the picture. The score is minus infinity where none is good enough to be kept.
    bool (*relocate)(void *self, const AVFrame *frame, lf_regions *regions,
                     const lf_search_options *search, lf_error *error);
    // The outline of what a label shows, within its regions.
    lf_mask (*mask)(const lf_detection_options *options, int label);
    // The label under which it finds the same things with other options, or -1.
    int (*same_label)(const lf_detection_options *options, int label,
                      const lf_detection_options *other);
    // After the last frame: warns of what has had no effect.
    void (*conclude)(const void *self, lf_notifier notifier);
} lf_detector_kind;

// How far a region may move between frames and still be near.
static inline int lf_near_distance(lf_rect bounds)
{
    return FFMAX(FFMAX(bounds.w, bounds.h) / 4, 8);
}
