// Re-encodes sound or text subtitles that the output's container cannot hold as they are.
#pragma once

#include "media/graph.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

// All zeros is a closed one.
typedef struct {
    AVCodecContext *decoder, *encoder;
    lf_graph resampler;
    int64_t next_pts; // of the samples that go to the encoder
} lf_transcoder;

// Takes a packet in the encoder's time base.
typedef bool lf_packet_consumer(void *context, AVPacket *packet, lf_error *error);

// False if this FFmpeg cannot do it.
bool lf_transcoder_open(lf_transcoder *transcoder, const AVStream *input, enum AVCodecID codec,
                        bool global_header);
void lf_transcoder_close(lf_transcoder *transcoder);

// A null packet ends the stream. Packets that cannot be decoded are skipped.
bool lf_transcode(lf_transcoder *transcoder, const AVPacket *packet, lf_packet_consumer *consume,
                  void *context, lf_error *error);

// Sends a frame, or null for the end, and hands on every packet that the encoder then has.
bool lf_encode(AVCodecContext *encoder, const AVFrame *frame, lf_packet_consumer *consume,
               void *context, lf_error *error);
