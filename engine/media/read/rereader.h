// Reads single frames of a file again, by their times.
#pragma once

#include "media/read/source.h"

// Set the options to those of the first reading, and the rest to zero.
typedef struct {
    lf_source_options options;
    lf_source *source; // null until it is needed; after a frame was given, the next ones follow
    double next_time;  // when the frame that it gave last ends
} lf_rereader;

// Another source with those options, which gives neither packets nor warnings: whatever there is to
// say about the file, its first source says.
lf_source *lf_source_open_again(lf_source_options options, lf_error *error);

// The frame that begins at that time, which the caller frees. It decodes on from its last frame,
// unless that means going back, or lies before `seek_before`, such as the frame's keyframe.
AVFrame *lf_reread(lf_rereader *rereader, double time, double seek_before, lf_error *error);

// Sets `frame` to the one after the last, or to null at the end.
bool lf_reread_next(lf_rereader *rereader, AVFrame **frame, lf_error *error);

// It can be used again.
void lf_rereader_close(lf_rereader *rereader);

// For a file that does not have the same frames in two readings. It returns false.
bool lf_fail_changed(const lf_source_options *options, double time, lf_error *error);
