// Chooses and opens the video encoder for an output.
#pragma once

#include "core/error.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

typedef struct {
    const char *codec; // an encoder's or a codec's name; null for the format's usual one
    bool has_crf;
    double crf;
    bool holds_nothing_back;      // where the encoder has that choice
    const AVDictionary *settings; // passed to the encoder; an unknown one is an error
} lf_encoder_options;

// What a name such as out.mp4, frame%04d.png, /dev/video10 or "-" asks for.
typedef struct {
    const AVOutputFormat *container; // null for images and cameras
    const AVCodec *codec;
    bool is_sequence, is_camera;
} lf_output_kind;

bool lf_output_kind_of(const char *path, const lf_encoder_options *options, lf_output_kind *kind,
                       lf_error *error);

// `model` gives the size, format and tags of the frames.
AVCodecContext *lf_encoder_open(const lf_output_kind *kind, const lf_encoder_options *options,
                                const AVFrame *model, AVRational time_base, AVRational frame_rate,
                                bool live, lf_error *error);
