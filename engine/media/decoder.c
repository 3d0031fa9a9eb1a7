#include "media/decoder.h"

#include "media/compat.h"

bool lf_check_frame_size(int width, int height, const char *name, lf_error *error)
{
    return (width <= LF_MAX_SIDE && height <= LF_MAX_SIDE) ||
           lf_fail(error, "%s is %dx%d; the limit is %d pixels a side", name, width, height,
                   LF_MAX_SIDE);
}

bool lf_decoder_is_direct(const AVCodecContext *decoder, enum AVPixelFormat format)
{
    return (decoder->codec->capabilities & AV_CODEC_CAP_DR1) && lf_format_is_native(format);
}

static int get_buffer(AVCodecContext *decoder, AVFrame *frame, int flags)
{
    if (!lf_decoder_is_direct(decoder, frame->format))
        return avcodec_default_get_buffer2(decoder, frame, flags);
    lf_format padded = lf_format_of(frame);
    int alignments[AV_NUM_DATA_POINTERS];
    avcodec_align_dimensions2(decoder, &padded.width, &padded.height, alignments);
    lf_error error;
    return lf_frame_pool_attach(decoder->opaque, &padded, frame, &error) ? 0 : AVERROR(ENOMEM);
}

AVCodecContext *lf_decoder_open(const AVStream *stream, lf_frame_pool *pool, bool low_delay,
                                const char *name, lf_error *error)
{
    const AVCodecParameters *parameters = stream->codecpar;
    if (!lf_check_frame_size(parameters->width, parameters->height, name, error))
        return NULL;
    const AVCodec *codec = avcodec_find_decoder(parameters->codec_id);
    AVCodecContext *decoder = codec ? avcodec_alloc_context3(codec) : NULL;
    int status =
        decoder ? avcodec_parameters_to_context(decoder, parameters) : AVERROR_DECODER_NOT_FOUND;
    if (decoder && status >= 0) {
        decoder->pkt_timebase = stream->time_base;
        decoder->max_pixels = (int64_t)LF_MAX_SIDE * LF_MAX_SIDE;
        decoder->opaque = pool;
        decoder->get_buffer2 = get_buffer;
        lf_allow_threaded_callbacks(decoder);
        decoder->thread_count = 0;
        decoder->thread_type = low_delay ? FF_THREAD_SLICE : FF_THREAD_FRAME | FF_THREAD_SLICE;
        decoder->flags |= AV_CODEC_FLAG_UNALIGNED; // or a crop at the left would be cut short
        status = avcodec_open2(decoder, codec, NULL);
    }
    if (status < 0) {
        lf_set_av_error(error, status, "cannot decode the %s video of %s",
                        avcodec_get_name(parameters->codec_id), name);
        avcodec_free_context(&decoder);
    }
    return decoder;
}
