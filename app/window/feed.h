// Passes the window's filtered frames on to a recording or a virtual camera, on a clock of their
// own that runs on through seeks and loops.
#pragma once

#include "media/writer.h"

// All zeros is a closed one.
typedef struct {
    char path[PATH_MAX];
    lf_sink *sink;
    lf_writer *writer;
    int64_t frames;
    double seconds;                  // at which the last frame began
    double last_time, last_duration; // of that frame in the input
} feed;

// It must stay where it is until it is closed.
bool feed_open(feed *self, lf_sink_options options, const lf_source_info *source, lf_error *error);

// `follows` says that no jump lies before the frame. After false, feed_close has the cause.
bool feed_send(feed *self, const AVFrame *frame, double time, double duration, bool follows);
bool feed_close(feed *self, lf_error *error);
