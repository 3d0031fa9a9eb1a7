// Re-encodes sound or text subtitles that the output's container cannot hold as they are.
#pragma once

#include "media/graph.h"

#include <libavcodec/avcodec.h>

// All zeros is a closed one.
typedef struct {
    AVCodecContext *decoder, *encoder;
    lf_graph converter;   // to the encoder's format; remade when the sound changes its own
    uint64_t setup[3];    // its input's format, rate and channels
    lf_graph framer;      // into the encoder's frames
    int failures;         // packets that could not be decoded
    double first_failure; // seconds
    int64_t next_pts;     // of the samples that go to the encoder
} lf_transcoder;

// Takes a packet in the encoder's time base.
typedef bool lf_packet_consumer(void *context, AVPacket *packet, lf_error *error);

typedef struct {
    int rate, channels;
} lf_sound_setup;

// False if this FFmpeg cannot do it. Without a `setup`, sound stays as near to its own as it can.
bool lf_transcoder_open(lf_transcoder *transcoder, const AVCodecParameters *input,
                        AVRational time_base, enum AVCodecID codec, bool global_header,
                        const lf_sound_setup *setup);
void lf_transcoder_close(lf_transcoder *transcoder);

// A null packet ends the stream. Packets that cannot be decoded are counted.
bool lf_transcode(lf_transcoder *transcoder, const AVPacket *packet, lf_packet_consumer *consume,
                  void *context, lf_error *error);

// Sends a frame, or null for the end, and hands on every packet that the encoder then has.
bool lf_encode(AVCodecContext *encoder, const AVFrame *frame, lf_packet_consumer *consume,
               void *context, lf_error *error);
