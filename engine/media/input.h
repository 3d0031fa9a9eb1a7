// Opens whatever the user named (file, pipe, camera, screen or address) as a container of packets.
#pragma once

#include "core/error.h"

#include <libavformat/avformat.h>
#include <stdatomic.h>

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
} lf_input;

// Close it after a failure too.
bool lf_input_open(lf_input *input, const lf_input_options *options, const atomic_bool *cancel,
                   lf_error *error);
void lf_input_close(lf_input *input);

// Like av_read_frame, but it can always be cancelled, which gives AVERROR_EXIT.
int lf_input_read(lf_input *input, AVPacket *packet);

// For messages.
const char *lf_input_name(const lf_input *input);

void lf_input_explain(const lf_input *input, int status, lf_error *error);
