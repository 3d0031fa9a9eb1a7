// Feeds a sink from other threads, so that encoding overlaps the work on the next frames.
#pragma once

#include "media/write/sink.h"

typedef struct lf_writer lf_writer;

// The sink belongs to the writer until lf_writer_stop.
lf_writer *lf_writer_start(lf_sink *sink, lf_error *error);

// Takes the item over, waiting for room. After false, lf_writer_stop has the cause.
bool lf_writer_send(lf_writer *writer, lf_item item);

// Writes what is still waiting, and refuses the rest. Another thread may be sending meanwhile.
// Only for a program that is about to end.
void lf_writer_finish(lf_writer *writer);

// Likewise, and then destroys it.
bool lf_writer_stop(lf_writer **writer, lf_error *error);

typedef enum { LF_SOUND_NONE, LF_SOUND_FILE, LF_SOUND_MICROPHONE } lf_sound_origin;

// Its strings must outlive the writer.
typedef struct {
    lf_input_options input; // needed only for a file's sound
    lf_source_info video;   // of that input
    const char *microphone; // see lf_microphone_check; may be null
    lf_sound_edits edits;   // borrowed
    bool is_left_out;       // it then has no origin
    lf_notifier notifier;
} lf_sound_options;

lf_sound_origin lf_sound_origin_of(const lf_sound_options *options);

// Gives a sink the sound that goes with its frames: a local file's own, or a microphone's for a
// camera or a screen. It opens, reads and encodes on its own thread, so frames never wait for it.
typedef struct lf_sound_writer lf_sound_writer;

// For options that have an origin, and a sink with `adds_sound`, which must outlive it.
lf_sound_writer *lf_sound_writer_start(lf_sink *sink, const lf_sound_options *options,
                                       lf_error *error);

// Says that this frame of the input is at `seconds` of the output. The sound runs on from one
// frame to the next, and is cut where the input jumps. After false, lf_sound_writer_stop has the
// cause.
bool lf_sound_writer_send(lf_sound_writer *writer, const lf_timed_frame *frame, double seconds);

// Whether the sound is silent for want of its file or microphone, and why.
bool lf_sound_writer_is_lost(lf_sound_writer *writer, lf_error *cause);

// Stopping will not wait for the microphone to reach the end of the last frame.
void lf_sound_writer_stop_capture(lf_sound_writer *writer);

// As lf_writer_finish and lf_writer_stop.
void lf_sound_writer_finish(lf_sound_writer *writer);
bool lf_sound_writer_stop(lf_sound_writer **writer, lf_error *error);
