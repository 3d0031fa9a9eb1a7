// Chooses, opens and runs encoders, also those of VA-API and NVENC.
#pragma once

#include "media/convert.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

// The formats to give a hardware encoder, where its own list would mislead; else null.
const enum AVPixelFormat *lf_hardware_encoder_formats(const AVCodec *codec);

// For a VA-API encoder, replaces the frame with a copy on the device.
bool lf_hardware_encoder_upload(const AVCodecContext *encoder, lf_scaler *scaler, AVFrame **frame,
                                lf_error *error);

typedef struct {
    const char *codec; // an encoder's or a codec's name; null for the format's usual one
    bool has_crf;
    double crf;
    bool holds_nothing_back;      // where the encoder has that choice
    const AVDictionary *settings; // passed to the encoder; an unknown one is an error
} lf_encoder_options;

// Whether they ask for the source's own packets, where those can stay.
static inline bool lf_wants_copy(const lf_encoder_options *options)
{
    return options->codec && strcmp(options->codec, "copy") == 0;
}

// What a name such as out.mp4, frame%04d.png, /dev/video10 or "-" asks for.
typedef struct {
    const AVOutputFormat *container; // null for images and cameras
    const AVCodec *codec;
    bool is_sequence, is_camera;
} lf_output_kind;

bool lf_output_kind_of(const char *path, const lf_encoder_options *options, lf_output_kind *kind,
                       lf_error *error);

// Whether copied and encoded packets can share a stream there.
bool lf_output_takes_copy(const lf_output_kind *kind);

// `prototype` gives the size, format and tags of the frames.
AVCodecContext *lf_encoder_open(const lf_output_kind *kind, const lf_encoder_options *options,
                                const AVFrame *prototype, AVRational time_base,
                                AVRational frame_rate, bool live, lf_error *error);

// Takes a packet in the encoder's time base.
typedef bool lf_packet_consumer(void *context, AVPacket *packet, lf_error *error);

// Sends a frame, or null for the end, and hands on every packet that the encoder then has.
bool lf_encode(AVCodecContext *encoder, const AVFrame *frame, lf_packet_consumer *consume,
               void *context, lf_error *error);

// A part of a frame as a JPEG of that size. The part lies within the frame, on its chroma grid.
AVPacket *lf_jpeg_thumbnail(const AVFrame *frame, lf_rect part, lf_size size, lf_error *error);
