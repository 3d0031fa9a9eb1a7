// Every difference between the supported FFmpeg versions, 5.1 and later.
#pragma once

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <stdbool.h>

#if LIBAVUTIL_VERSION_MAJOR >= 58
#define LF_FRAME_DURATION(frame) ((frame)->duration)
#else
#define LF_FRAME_DURATION(frame) ((frame)->pkt_duration)
#endif

#if LIBAVFORMAT_VERSION_MAJOR >= 61
typedef const uint8_t lf_written_byte;
#else
typedef uint8_t lf_written_byte;
#endif

// Unless told, FFmpeg 5 makes its decoding threads queue up for a caller's get_buffer2.
static inline void lf_allow_threaded_callbacks(AVCodecContext *decoder)
{
#if LIBAVCODEC_VERSION_MAJOR < 60
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    decoder->thread_safe_callbacks = 1;
#pragma GCC diagnostic pop
#else
    (void)decoder;
#endif
}

// A number that a decoder passes on from the next packet to its frame.
#ifdef AV_CODEC_FLAG_COPY_OPAQUE
#define LF_PASSES_NUMBERS AV_CODEC_FLAG_COPY_OPAQUE
#define LF_FRAME_NUMBER(frame) ((int64_t)(intptr_t)(frame)->opaque)
#else
#define LF_PASSES_NUMBERS 0
#define LF_FRAME_NUMBER(frame) ((frame)->reordered_opaque)
#endif

static inline void lf_number_packet(AVCodecContext *decoder, AVPacket *packet, int64_t number)
{
#ifdef AV_CODEC_FLAG_COPY_OPAQUE
    (void)decoder;
    packet->opaque = (void *)(intptr_t)number; // NOLINT(performance-no-int-to-ptr)
#else
    (void)packet;
    decoder->reordered_opaque = number;
#endif
}

static inline enum AVFieldOrder lf_field_order(const AVFrame *frame)
{
#ifdef AV_FRAME_FLAG_INTERLACED
    const bool interlaced = frame->flags & AV_FRAME_FLAG_INTERLACED;
    const bool top_first = frame->flags & AV_FRAME_FLAG_TOP_FIELD_FIRST;
#else
    const bool interlaced = frame->interlaced_frame, top_first = frame->top_field_first;
#endif
    return !interlaced ? AV_FIELD_PROGRESSIVE : top_first ? AV_FIELD_TT : AV_FIELD_BB;
}

// `size` may be null.
static inline const void *lf_stream_side_data(const AVStream *stream,
                                              enum AVPacketSideDataType type, size_t *size)
{
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
    const AVPacketSideData *data = av_packet_side_data_get(
        stream->codecpar->coded_side_data, stream->codecpar->nb_coded_side_data, type);
    if (data && size)
        *size = data->size;
    return data ? data->data : NULL;
#else
    return av_stream_get_side_data(stream, type, size);
#endif
}

static inline bool lf_stream_add_side_data(AVStream *stream, enum AVPacketSideDataType type,
                                           const void *data, size_t size)
{
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
    const AVPacketSideData *added = av_packet_side_data_new(
        &stream->codecpar->coded_side_data, &stream->codecpar->nb_coded_side_data, type, size, 0);
    uint8_t *copy = added ? added->data : NULL;
#else
    uint8_t *copy = av_stream_new_side_data(stream, type, size);
#endif
    return copy && memcpy(copy, data, size);
}

// Kinds of side data that older versions lack are -1 there.
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 19, 100)
#define LF_PKT_DATA_AMBIENT AV_PKT_DATA_AMBIENT_VIEWING_ENVIRONMENT
#define LF_FRAME_DATA_AMBIENT AV_FRAME_DATA_AMBIENT_VIEWING_ENVIRONMENT
#define LF_PKT_DATA_CROPPING AV_PKT_DATA_FRAME_CROPPING
#else
#define LF_PKT_DATA_AMBIENT (-1)
#define LF_FRAME_DATA_AMBIENT (-1)
#define LF_PKT_DATA_CROPPING (-1)
#endif

// Whether libavdevice can capture from cameras that only have the multi-planar interface.
#define LF_OPENS_MULTI_PLANAR (LIBAVFORMAT_VERSION_MAJOR >= 61)

// What an encoder accepts, in lists that end as FFmpeg's do; null means anything.
typedef struct {
    const enum AVPixelFormat *pixel_formats;
    const enum AVSampleFormat *sample_formats;
    const int *sample_rates;
} lf_encoder_support;

static inline lf_encoder_support lf_encoder_support_of(const AVCodec *codec)
{
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 13, 100)
    const void *pixels = NULL, *samples = NULL, *rates = NULL;
    avcodec_get_supported_config(NULL, codec, AV_CODEC_CONFIG_PIX_FORMAT, 0, &pixels, NULL);
    avcodec_get_supported_config(NULL, codec, AV_CODEC_CONFIG_SAMPLE_FORMAT, 0, &samples, NULL);
    avcodec_get_supported_config(NULL, codec, AV_CODEC_CONFIG_SAMPLE_RATE, 0, &rates, NULL);
    return (lf_encoder_support){pixels, samples, rates};
#else
    return (lf_encoder_support){codec->pix_fmts, codec->sample_fmts, codec->supported_samplerates};
#endif
}
