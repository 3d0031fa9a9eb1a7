// Follows instances from frame to frame: gives them ids, keeps them while they fade or leave the
// picture, and holds their boxes for a moment after that. It never changes what is found.
#pragma once

#include "detect/finder.h"

#define LF_DEFAULT_HOLD 0.3
#define LF_DEFAULT_LEAD 0.2

typedef struct {
    bool disabled;     // every hit is then an instance of its own
    double keep_score; // 0 chooses one from the score limit
    double hold, lead; // seconds
} lf_follow_options;

typedef struct {
    lf_box box;
    double seen_until; // when the last frame in which it was found or kept ends
} lf_track;

// Set `options` and leave the rest zero.
typedef struct {
    lf_follow_options options;
    LF_LIST(lf_track) tracks;
    int64_t last_id;
    lf_boxes newcomers; // of the last frame
} lf_follower;

typedef struct {
    lf_finder *finder;
    const lf_search_options *search;
    const AVFrame *frame;
    double time, duration; // seconds
} lf_follow_frame;

// Replaces `boxes` by the hits, with their ids, and after them the kept and the held boxes.
bool lf_follow(lf_follower *follower, const lf_follow_frame *now, const lf_boxes *found,
               lf_boxes *boxes, lf_error *error);

// Takes the newcomers one frame back in time, and appends them to that frame's boxes as leads.
bool lf_follow_back(lf_follower *follower, const lf_follow_frame *earlier, lf_boxes *boxes,
                    lf_error *error);

// For a jump in time, or other templates. Ids are not used again.
void lf_follower_reset(lf_follower *follower);
void lf_follower_free(lf_follower *follower);
