// Reads the file of --boxes: one that --hits wrote, perhaps edited, or one made by hand.
// docs/finding.md has the format.
#pragma once

#include "detect/boxes.h"

// Both append to the boxes, and keep the path. An error in the text begins with PATH:LINE.
bool box_file_load(lf_boxes *boxes, const char *path, lf_notifier notifier, lf_error *error);
bool box_file_parse(lf_boxes *boxes, const char *path, char *text, lf_notifier notifier,
                    lf_error *error);

// As JSON Lines, to a new file.
bool box_file_save(const lf_boxes *boxes, const char *path, lf_error *error);
