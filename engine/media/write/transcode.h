// Re-encodes sound that is edited, and sound or text subtitles that the output's container cannot
// hold as they are.
#pragma once

#include "media/graph.h"
#include "media/sound/samples.h"
#include "media/write/encoder.h"

// All zeros is a closed one. The caller sets the first four fields.
typedef struct {
    lf_packet_consumer *consume; // gets the results
    void *context;
    lf_sound_edits edits; // borrowed
    double start;         // seconds of the input at which the packets' clock is zero
    AVCodecContext *decoder, *encoder;
    lf_graph converter;   // to the encoder's format; remade when the sound changes its own
    uint64_t setup[3];    // its input's format, rate and channels
    lf_graph framer;      // into the encoder's frames
    int failures;         // packets that could not be decoded
    double first_failure; // seconds
    int64_t next_pts;     // of the samples that go to the encoder
} lf_transcoder;

typedef struct {
    int rate;
    AVChannelLayout layout;
} lf_sound_setup;

// False if this FFmpeg cannot do it; it may then be tried again. Without a `setup`, sound gets the
// rate and the layout that players take and that are nearest to its own.
bool lf_transcoder_open(lf_transcoder *transcoder, const AVCodecParameters *input,
                        AVRational time_base, enum AVCodecID codec, bool global_header,
                        const lf_sound_setup *setup);
void lf_transcoder_close(lf_transcoder *transcoder);

// A null packet ends the stream. Packets that cannot be decoded are counted.
bool lf_transcode(lf_transcoder *transcoder, const AVPacket *packet, lf_error *error);
