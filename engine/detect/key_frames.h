// The boxes between a user's key frames.
#pragma once

#include "detect/boxes.h"

// Two keys of one id with none between them.
typedef struct {
    const lf_box *from, *to;
    bool by_frame; // or else by time
} lf_key_pair;

typedef LF_LIST(lf_key_pair) lf_key_pairs;

// Fails for keys of one id that cannot be put in order, and warns of a key that is alone.
bool lf_pair_keys(const lf_boxes *boxes, lf_key_pairs *pairs, lf_notifier notifier,
                  lf_error *error);

// `position` is a frame or a time, as the pair has it. The edges are rounded outwards.
lf_region lf_interpolate_keys(const lf_key_pair *pair, double position);
