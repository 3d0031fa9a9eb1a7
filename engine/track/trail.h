// Follows a piece of text through frames in which it matches no rule: while it is being typed, is
// cut off, fades or is misread. It goes by the frames' pages, and needs no pixels.
#pragma once

#include "detect/page.h"

enum { LF_LONGEST_TRAIL = 192, LF_ANCHORS = 3 };

// A line that shows how the text around it moves.
typedef struct {
    uint32_t hash;
    lf_point start;
} lf_anchor;

typedef struct {
    uint16_t codes[LF_LONGEST_TRAIL]; // of its last hit, folded
    int count;
    lf_anchor anchors[LF_ANCHORS]; // the nearest first; a hash of 0 is none
    lf_point read_centre;          // where it was last recognised,
    double read_time;              // and when
} lf_trail;

// Takes the text of a hit.
void lf_trail_take_text(lf_trail *trail, const lf_page *page, const lf_region *hit);

// Records that it is at that place of the page.
void lf_trail_move(lf_trail *trail, const lf_page *page, const lf_region *region, double time);

// How many characters the hit has beside those of the trail, or -1 if it does not have all of them.
int lf_trail_surplus(const lf_trail *trail, const lf_page *page, const lf_region *hit);

// Moves the region from its last place to where the text is in the page, and returns whether there
// is a sign of it there. If that sign is weak, the region is marked as unrecognised.
bool lf_trail_find(const lf_trail *trail, const lf_page *page, double time, bool was_just_seen,
                   lf_region *region);
