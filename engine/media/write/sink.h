// Writes frames to a video file, a pipe, an image, a numbered sequence of images or a virtual
// camera.
#pragma once

#include "core/output_file.h"
#include "media/read/source.h"
#include "media/sound/samples.h"
#include "media/write/copy_plan.h"
#include "media/write/encoder.h"

// What an output can carry beside the picture.
typedef enum {
    LF_PART_SOUND = 1 << 0,
    LF_PART_SUBTITLES = 1 << 1, // and closed captions
    LF_PART_CHAPTERS = 1 << 2,
    LF_PART_TAGS = 1 << 3, // all but the code of a language
} lf_part;

// A set of them.
typedef unsigned lf_parts;

typedef struct {
    const char *path;   // the extension chooses the format; "-" is y4m on standard output
    bool is_plain_path; // a %d in it is not a place for a number
    lf_output_mode mode;
    int size[2]; // see lf_adapter_init
    lf_encoder_options encoder;
    // If the encoder's options want a copy. The sink then reads the source's packets itself.
    const lf_copy_plan *copy_plan;
    double start, duration; // the part of the input that the output covers; 0 is all
    lf_parts left_out;
    lf_sound_edits sound_edits; // borrowed; for the source's packets
    bool adds_sound;            // a track for lf_sink_write_sound; only where lf_sink_holds_sound
    lf_notifier notifier;
} lf_sink_options;

typedef struct lf_sink lf_sink;

// Open it before reading from the source. The options' strings must outlive it. A source
// without a container has only video.
lf_sink *lf_sink_open(const lf_sink_options *options, const lf_source_info *source,
                      lf_error *error);

// Whether the format can hold sound. If not, the source's other streams are of no use.
bool lf_sink_holds_sound(const lf_sink_options *options);

// Whether frames should come with their touches; see media/original.h.
bool lf_sink_wants_touches(const lf_sink *sink);

// Whether it goes to regular files, which never block.
bool lf_sink_is_regular(const lf_sink *sink);

// The parts that the source has shown so far, and that the options leave out.
lf_parts lf_sink_left_out(const lf_sink *sink);

// It also takes what lf_copied_frame gives.
bool lf_sink_write_frame(lf_sink *sink, const AVFrame *frame, lf_error *error);
bool lf_sink_write_packet(lf_sink *sink, AVPacket *packet, lf_error *error);

// `position` is in the output. Another thread may be writing frames and packets meanwhile.
bool lf_sink_write_sound(lf_sink *sink, int64_t position, const lf_sound_sample *samples, int count,
                         lf_error *error);

// Destroys the sink whatever happens. `final_path`, of PATH_MAX bytes or null, gets the file's
// name.
bool lf_sink_close(lf_sink **sink, lf_output_outcome outcome, char *final_path, lf_error *error);

// One picture to an image file that does not exist yet.
bool lf_save_image(const AVFrame *frame, const char *path, lf_error *error);
