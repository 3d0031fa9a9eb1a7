// All that a track takes from a frame's pixels. A measurement depends only on the frame and on its
// arguments, so a thread that has just decoded the frame can make it ahead. The tracker then needs
// the pixels only if it asks for another one.
#pragma once

#include "detect/detectors.h"
#include "frame/thumbnail.h"
#include "timeline/timeline.h"

typedef struct {
    lf_region from, to;
} lf_relocation;

typedef struct {
    lf_rect bounds;
    lf_thumbnail look;
} lf_measured_look;

typedef struct {
    lf_thumbnail pattern;
    lf_rect from, to;
    bool is_found;
} lf_measured_resemblance;

// Those of one frame. All zeros is none.
typedef struct {
    LF_LIST(lf_relocation) relocations;
    LF_LIST(lf_measured_look) looks;
    LF_LIST(lf_measured_resemblance) resemblances;
} lf_measurements;

void lf_measurements_free(lf_measurements *measurements);

// Finds the pixels of an entry's frame, which may take a decoder. They last until the next call.
typedef struct {
    const AVFrame *(*get)(void *user, const lf_timeline_entry *entry, lf_error *error);
    void *user;
} lf_frame_lookup;

// An entry's frame, whose pixels are looked up only when they are needed.
typedef struct {
    const lf_timeline_entry *entry;
    lf_rect picture;
    lf_frame_lookup lookup;
    lf_measurements *known; // may be null; it gets the new ones too
    const AVFrame *pixels;  // null until then
} lf_lazy_frame;

// See lf_detectors_relocate.
bool lf_measure_relocations(lf_lazy_frame *frame, lf_detectors *detectors,
                            const lf_search_options *search, lf_regions *regions, lf_error *error);

bool lf_measure_look(lf_lazy_frame *frame, lf_rect bounds, lf_thumbnail *look, lf_error *error);

// See lf_find_resemblance.
bool lf_measure_resemblance(lf_lazy_frame *frame, const lf_thumbnail *pattern, lf_rect *box,
                            bool *is_found, lf_error *error);
