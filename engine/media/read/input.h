// Opens whatever the user named (file, pipe, camera, screen or address) as a container of packets.
#pragma once

#include "media/camera/camera.h"
#include "media/read/sequence.h"

#include <libavformat/avformat.h>
#include <stdatomic.h>

// A network or live input that is silent for this long has failed.
enum { LF_STALL_SECONDS = 10 };

typedef struct {
    const char *path; // "-" is standard input; with `data`, only a name for messages
    const char *data; // the whole input in memory, or null
    size_t size;
    const char *format; // a demuxer's or device's name, or null
    int width, height;  // the mode of a camera or other device; zeros leave it open
    AVRational fps;
} lf_input_options;

typedef struct {
    AVFormatContext *container;
    bool is_live, is_camera, is_network;
    const atomic_bool *cancel; // may be null
    atomic_bool stopped;       // like `cancel`, but this input's own
    lf_input_options options;
    AVIOContext *own_io;
    int pipe;
    size_t position;
    double deadline_ms;
    bool timed_out, ignores_size, ignores_rate;
    lf_sequence sequence;
    char *script; // that plays a sequence with gaps
    lf_camera_colors camera_colors;
    // HEIC and AVIF photos bypass FFmpeg's demuxers: each packet is a whole file, and the container
    // only describes them.
    bool is_heif;
    AVPacket *first_photo;
    int next_photo;
} lf_input;

// Whether it is a camera, a screen or another device that captures as time goes by.
bool lf_input_is_captured(const lf_input_options *options);

// Close it after a failure too.
bool lf_input_open(lf_input *input, const lf_input_options *options, const atomic_bool *cancel,
                   lf_error *error);
void lf_input_close(lf_input *input);

// Like av_read_frame, but it can always be cancelled, which gives AVERROR_EXIT.
int lf_input_read(lf_input *input, AVPacket *packet);

bool lf_input_is_cancelled(const lf_input *input);

// The name without `file:`.
const char *lf_input_local_path(const char *name);

// Warns of gaps in a sequence, and of options that have had no effect.
void lf_input_warn(const lf_input *input, lf_notifier notifier);

// The index of the picture that a sequence shows at that time; 0 for any other input.
int lf_input_picture_at(const lf_input *input, double seconds);

// For messages. The second names the very file of a sequence.
const char *lf_input_name(const lf_input *input);
const char *lf_input_name_at(const lf_input *input, double seconds);

void lf_input_explain(const lf_input *input, int status, lf_error *error);
