// Reads and writes the file of --boxes, which is one that --hits wrote, perhaps edited, or one made
// by hand. It is JSON Lines or CSV.
#pragma once

#include "timeline/boxes.h"

// How far from the picture's corner an edge may lie.
enum { BOX_REACH = 1 << 20 };

// Both append to the boxes, and keep the path. An error in the text begins with PATH:LINE.
bool box_file_load(lf_boxes *boxes, const char *path, lf_notifier notifier, lf_error *error);
bool box_file_parse(lf_boxes *boxes, const char *path, char *text, lf_notifier notifier,
                    lf_error *error);

// As JSON Lines, from av_malloc.
char *box_file_text(const lf_boxes *boxes, lf_error *error);

// Writes those to a new file.
bool box_file_save(const lf_boxes *boxes, const char *path, lf_error *error);
