// Regions that the user has given, each with when it applies.
#pragma once

#include "frame/region.h"

enum { LF_MAX_BOX_NAMES = 256 };

// Of a box that is given none.
#define LF_BOX_NAME "box"

typedef struct {
    lf_region region; // its label is an index into the names; an id of 0 gets one of its own
    int64_t frame;    // counted from the run's first; -1 if it is not given
    double time;      // seconds from the start of the input; NaN if it is not given
    double end;       // of a span, which has no frame and may be infinite at either end; else 0
    bool is_key;      // the frames up to the next key with its id get boxes in between
    int line;         // in the file, from 1; 0 for a box that is from no file
} lf_box;

typedef struct {
    const char *path; // of the file, for messages
    LF_LIST(lf_box) items;
    LF_LIST(char *) names;
    int edition; // whoever changes them counts it
} lf_boxes;

static inline bool lf_box_is_span(const lf_box *box)
{
    return box->frame < 0 && box->end > box->time;
}

// The label of that name, which is added if it is new. -1 after a failure.
int lf_boxes_label(lf_boxes *boxes, const char *name, lf_error *error);

// For messages: "FILE:LINE", or the option that would give the box.
typedef struct {
    char text[256];
} lf_box_origin;
lf_box_origin lf_box_origin_of(const lf_boxes *boxes, const lf_box *box);

// The highest id that was given. A box without one gets that plus its place in the list, from 1.
int64_t lf_boxes_last_given_id(const lf_boxes *boxes);

// They may be null.
bool lf_boxes_any_spared(const lf_boxes *boxes);

// Into an empty one. Free it after a failure too.
bool lf_boxes_copy(lf_boxes *copy, const lf_boxes *boxes, lf_error *error);
void lf_boxes_free(lf_boxes *boxes);
