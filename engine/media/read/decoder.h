// Decodes a demuxer's video, into a pool's memory where the codec allows it, and gives each frame a
// time from the input's start that is later than the last one's. Where hardware decoding fails,
// software goes on with the very next frame, after a warning.
#pragma once

#include "media/hardware/hwaccel.h"
#include "media/read/demuxer.h"
#include "media/read/image_header.h"

#include <libavcodec/avcodec.h>

// The latest packets, kept so that software can take over where the hardware fails, with no frame
// lost or doubled. Timestamps may be missing or repeated, so frames are counted instead, from the
// anchor: the last keyframe that came out. lf_number_packet passes a packet's number to its frame.
typedef struct {
    LF_LIST(AVPacket *) packets; // the last is null once the video has ended
    int64_t dropped;             // from the front; the first packet of all has the number 1
    int next;                    // for the decoder
    size_t bytes;
    int64_t anchor; // its packet's number, or 0 before the first
    int64_t frames; // that have come out since then, with it; after a rewind, those to skip
    bool awaits_anchor;
} lf_replay;

typedef struct {
    lf_demuxer *demuxer; // which learns of damage, and of its origin if it had none
    lf_frame_pool *pool;
    AVRational frame_rate; // for frames that have no duration
    int threads;           // see lf_source_options
    bool low_delay;
    bool is_strict; // damage must be noticed, even at the cost of pictures that could be patched up
    int64_t most_pixels; // of a picture; 0 leaves only FFmpeg's limit
    lf_hwaccel_options hwaccel;
    lf_notifier notifier;
} lf_decoder_options;

typedef struct {
    lf_decoder_options options;
    AVCodecContext *codec;           // null for HEIC and AVIF photos
    AVFrame *photo;                  // that is decoded, and waits to be received
    lf_hwaccel *hwaccel;             // null in software
    lf_replay replay;                // of what the hardware has got
    lf_image_header header;          // of the first packet
    int64_t last_pts, last_duration; // of the last frame; AV_NOPTS_VALUE before the first
    bool began;
} lf_decoder;

// Close it after a failure too.
bool lf_decoder_open(lf_decoder *decoder, const lf_decoder_options *options, lf_error *error);
void lf_decoder_close(lf_decoder *decoder);

// Null ends the input. It fails only for a picture that it must refuse, or for lack of memory.
bool lf_decoder_send(lf_decoder *decoder, AVPacket *packet, lf_error *error);

// Like avcodec_receive_frame. AVERROR_EXIT comes with `error`; other failures are damage.
int lf_decoder_receive(lf_decoder *decoder, AVFrame *frame, lf_error *error);

// After a seek.
void lf_decoder_flush(lf_decoder *decoder);

// Whether frames of that format are in the pool.
bool lf_decoder_is_direct(const lf_decoder *decoder, enum AVPixelFormat format);
