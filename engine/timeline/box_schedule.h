// Puts the user's boxes into the frames that they are for, and between their key frames.
// docs/hiding.md has the rules.
#pragma once

#include "timeline/boxes.h"
#include "timeline/timeline.h"

typedef struct lf_box_schedule lf_box_schedule;

// It copies the boxes. It fails if one lies outside the picture, or they contradict each other.
lf_box_schedule *lf_box_schedule_create(const lf_boxes *boxes, lf_rect picture,
                                        lf_notifier notifier, lf_error *error);
void lf_box_schedule_destroy(lf_box_schedule **schedule);

// Appends a label for each name of the boxes. They must be the last of the labels.
bool lf_box_schedule_list_labels(const lf_box_schedule *schedule, lf_labels *labels,
                                 lf_error *error);

// Appends the boxes of the entry's frame to its regions.
bool lf_box_schedule_place(lf_box_schedule *schedule, const lf_labels *labels,
                           lf_timeline_entry *entry, lf_error *error);

// After the last frame: warns of boxes that were for none.
void lf_box_schedule_conclude(const lf_box_schedule *schedule, lf_notifier notifier);
