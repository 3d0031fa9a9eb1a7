#include "media/write/transcode.h"

#include "media/compat.h"

#include <libavfilter/buffersink.h>

enum { BITS_PER_CHANNEL = 96000, MAX_SUBTITLE_BYTES = 1 << 16 };

static int choose_rate(const int *supported, int own)
{
    for (const int *rate = supported; rate && *rate; rate++)
        if (*rate == own)
            return own;
    return supported ? 48000 : own;
}

// The encoder's first, unless a later one is needed for the depth of the decoder's.
static enum AVSampleFormat choose_sample_format(const enum AVSampleFormat *supported,
                                                enum AVSampleFormat own)
{
    for (const enum AVSampleFormat *format = supported; *format != AV_SAMPLE_FMT_NONE; format++)
        if (av_get_bytes_per_sample(*format) >= av_get_bytes_per_sample(own))
            return *format;
    return supported[0];
}

static void configure_sound(AVCodecContext *encoder, const AVCodecContext *decoder,
                            const lf_sound_setup *setup)
{
    const lf_encoder_support support = lf_encoder_support_of(encoder->codec);
    encoder->sample_fmt = choose_sample_format(support.sample_formats, decoder->sample_fmt);
    encoder->sample_rate =
        choose_rate(support.sample_rates, setup ? setup->rate : decoder->sample_rate);
    const int channels = FFMIN(decoder->ch_layout.nb_channels, 8);
    if (setup && setup->layout.order == AV_CHANNEL_ORDER_NATIVE)
        encoder->ch_layout = setup->layout;
    else
        av_channel_layout_default(&encoder->ch_layout, setup ? setup->layout.nb_channels
                                                       : channels == 6 || channels == 8
                                                           ? channels
                                                           : FFMIN(channels, 2));
    encoder->bit_rate =
        (int64_t)FFMIN(BITS_PER_CHANNEL, 4 * encoder->sample_rate) * encoder->ch_layout.nb_channels;
    encoder->time_base = (AVRational){1, encoder->sample_rate};
}

bool lf_transcoder_open(lf_transcoder *transcoder, const AVCodecParameters *input,
                        AVRational time_base, enum AVCodecID codec, bool global_header,
                        const lf_sound_setup *setup)
{
    lf_transcoder_close(transcoder);
    const AVCodec *from = avcodec_find_decoder(input->codec_id), *to = avcodec_find_encoder(codec);
    if (!from || !to)
        return false;
    AVCodecContext *decoder = transcoder->decoder = avcodec_alloc_context3(from);
    AVCodecContext *encoder = transcoder->encoder = avcodec_alloc_context3(to);
    transcoder->next_pts = AV_NOPTS_VALUE;
    if (!decoder || !encoder || avcodec_parameters_to_context(decoder, input) < 0)
        return false;
    decoder->pkt_timebase = time_base;
    if (avcodec_open2(decoder, from, NULL) < 0)
        return false;
    if (to->type == AVMEDIA_TYPE_AUDIO) {
        configure_sound(encoder, decoder, setup);
    } else {
        encoder->time_base = time_base;
        encoder->subtitle_header = (uint8_t *)av_strndup((const char *)decoder->subtitle_header,
                                                         (size_t)decoder->subtitle_header_size);
        encoder->subtitle_header_size = decoder->subtitle_header_size;
    }
    encoder->flags |= global_header ? AV_CODEC_FLAG_GLOBAL_HEADER : 0;
    return avcodec_open2(encoder, to, NULL) >= 0;
}

void lf_transcoder_close(lf_transcoder *transcoder)
{
    avcodec_free_context(&transcoder->decoder);
    avcodec_free_context(&transcoder->encoder);
    lf_graph_close(&transcoder->converter);
    lf_graph_close(&transcoder->framer);
}

static bool open_converter(lf_transcoder *self, const AVFrame *first, lf_error *error)
{
    const AVCodecContext *encoder = self->encoder;
    char filters[256], layout[64];
    av_channel_layout_describe(&encoder->ch_layout, layout, sizeof layout);
    snprintf(filters, sizeof filters, "aresample=%d,aformat=sample_fmts=%s:channel_layouts=%s",
             encoder->sample_rate, av_get_sample_fmt_name(encoder->sample_fmt), layout);
    return lf_graph_open(&self->converter, filters, first, self->decoder->pkt_timebase, error);
}

static bool edit(const lf_transcoder *self, AVFrame *frame, lf_error *error)
{
    if (self->edits.count && av_frame_make_writable(frame) < 0)
        return lf_fail_memory(error);
    lf_edit_sound(&self->edits, frame, self->start + (double)frame->pts / frame->sample_rate);
    return true;
}

// A null frame flushes.
static bool encode_converted(lf_transcoder *self, AVFrame *converted, lf_error *error)
{
    if (!self->framer.graph) {
        // `async` fills the gaps of a recording with silence, which keeps the sound in step. By
        // default it lets the sound stray 100 ms from its timestamps, too far for an edit.
        const char *filters = self->edits.count
                                  ? "aresample=async=1:min_hard_comp=0.012,atrim=start=0"
                                  : "aresample=async=1,atrim=start=0";
        if (!converted ||
            !lf_graph_open(&self->framer, filters, converted,
                           av_buffersink_get_time_base(self->converter.output), error))
            return !converted;
        if (self->encoder->frame_size > 0)
            av_buffersink_set_frame_size(self->framer.output, (unsigned)self->encoder->frame_size);
    }
    bool ok = lf_graph_send(&self->framer, converted, error);
    AVFrame *frame = NULL;
    while (ok && (ok = lf_graph_receive(&self->framer, &frame, error)) && frame) {
        frame->pts =
            FFMAX(av_rescale_q(frame->pts, av_buffersink_get_time_base(self->framer.output),
                               self->encoder->time_base),
                  self->next_pts);
        self->next_pts = frame->pts + frame->nb_samples;
        ok = edit(self, frame, error) &&
             lf_encode(self->encoder, frame, self->consume, self->context, error);
        av_frame_free(&frame);
    }
    return ok;
}

// A null frame flushes the converter, and closes it.
static bool convert(lf_transcoder *self, AVFrame *decoded, lf_error *error)
{
    if (!self->converter.graph && (!decoded || !open_converter(self, decoded, error)))
        return !decoded;
    bool ok = lf_graph_send(&self->converter, decoded, error);
    AVFrame *frame = NULL;
    while (ok && (ok = lf_graph_receive(&self->converter, &frame, error)) && frame) {
        ok = encode_converted(self, frame, error);
        av_frame_free(&frame);
    }
    if (!decoded)
        lf_graph_close(&self->converter);
    return ok;
}

static bool take_decoded(lf_transcoder *self, AVFrame *frame, lf_error *error)
{
    if (frame->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC)
        av_channel_layout_default(&frame->ch_layout, frame->ch_layout.nb_channels);
    const uint64_t setup[] = {(uint64_t)frame->format, (uint64_t)frame->sample_rate,
                              av_channel_layout_subset(&frame->ch_layout, UINT64_MAX)};
    const bool changes = memcmp(setup, self->setup, sizeof setup) != 0;
    memcpy(self->setup, setup, sizeof setup);
    return (!changes || convert(self, NULL, error)) && convert(self, frame, error);
}

static void note_failure(lf_transcoder *self, const AVPacket *packet)
{
    if (packet->pts >= 0 && self->failures++ == 0)
        self->first_failure = (double)packet->pts * av_q2d(self->decoder->pkt_timebase);
}

static bool transcode_sound(lf_transcoder *self, const AVPacket *packet, lf_error *error)
{
    AVFrame *frame = av_frame_alloc();
    bool ok = frame || lf_fail_memory(error);
    if (avcodec_send_packet(self->decoder, packet) < 0 && packet)
        note_failure(self, packet);
    while (ok && avcodec_receive_frame(self->decoder, frame) >= 0)
        ok = take_decoded(self, frame, error);
    av_frame_free(&frame);
    return ok && (packet || (convert(self, NULL, error) && encode_converted(self, NULL, error) &&
                             lf_encode(self->encoder, NULL, self->consume, self->context, error)));
}

static bool transcode_text(lf_transcoder *self, const AVPacket *packet, lf_error *error)
{
    AVSubtitle subtitle;
    int decoded = 0;
    if (avcodec_decode_subtitle2(self->decoder, &subtitle, &decoded, (AVPacket *)packet) < 0)
        note_failure(self, packet);
    if (!decoded)
        return true;
    AVPacket *result = av_packet_alloc();
    bool ok = (result && av_new_packet(result, MAX_SUBTITLE_BYTES) >= 0) || lf_fail_memory(error);
    const int size = ok && subtitle.num_rects ? avcodec_encode_subtitle(self->encoder, result->data,
                                                                        result->size, &subtitle)
                                              : 0;
    if (size < 0)
        note_failure(self, packet);
    if (size > 0) {
        av_shrink_packet(result, size);
        result->pts = result->dts = packet->pts;
        result->duration = packet->duration;
        ok = self->consume(self->context, result, error);
    }
    av_packet_free(&result);
    avsubtitle_free(&subtitle);
    return ok;
}

bool lf_transcode(lf_transcoder *transcoder, const AVPacket *packet, lf_error *error)
{
    if (transcoder->encoder->codec_type == AVMEDIA_TYPE_AUDIO)
        return transcode_sound(transcoder, packet, error);
    return !packet || transcode_text(transcoder, packet, error);
}
