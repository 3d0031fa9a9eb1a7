// Passes the studio's filtered frames on to a recording or a virtual camera, on a clock of their
// own that runs on through seeks and loops.
#pragma once

#include "media/write/writer.h"

// All zeros is a closed one.
typedef struct {
    char path[PATH_MAX];
    lf_sink *sink;
    lf_writer *writer;
    lf_sound_writer *sound;          // null if it has none
    int64_t frames;                  // that were not withheld
    lf_parts left_out;               // see lf_sink_left_out; set when it is closed
    double length;                   // seconds of picture or sound
    double seconds;                  // at which the last frame began
    double last_time, last_duration; // of that frame in the input
} live_output;

// It must stay where it is until it is closed.
bool live_output_open(live_output *self, lf_sink_options options, const lf_source_info *source,
                      lf_error *error);

// The same for a new file, with the sound of the input if it has any.
bool live_output_open_recording(live_output *self, lf_sink_options options,
                                const lf_sound_options *sound, lf_error *error);

// `input` says when it is on screen. `follows` says that no jump lies before the frame.
// A null frame is one that is withheld: its time passes, and its sound goes on.
// After false, live_output_close has the cause.
bool live_output_send(live_output *self, const AVFrame *frame, const lf_timed_frame *input,
                      bool follows);
bool live_output_close(live_output *self, lf_error *error);
