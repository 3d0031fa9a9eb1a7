// The user's boxes as they are shown and edited: all lines with one id are one track.
#pragma once

#include "timeline/boxes.h"

enum { MOST_BOX_TRACKS = 256 };

typedef struct {
    int64_t id;
    lf_rect bounds;    // of its first line
    double start, end; // seconds; either may be infinite
    bool is_span;      // one box between two times, which can be set freely
} box_track;

typedef struct {
    box_track items[MOST_BOX_TRACKS];
    int count;
    bool has_more;
} box_tracks;

// Gives each box the id that it has in the frames.
void number_boxes(lf_boxes *boxes);

// Of numbered boxes. Lines without a time get one from when the run begins and how long a frame is.
void list_box_tracks(box_tracks *tracks, const lf_boxes *boxes, double start, double frame_seconds);

// Null if it is not listed.
const box_track *find_box_track(const box_tracks *tracks, int64_t id);
