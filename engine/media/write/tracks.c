#include "media/write/tracks.h"

#include "core/memory.h"
#include "media/write/metadata.h"
#include "media/write/transcode.h"

#include <libavutil/avstring.h>

enum { ADTS_SIZE = 7 };

typedef struct {
    lf_muxer *muxer;
    AVStream *output; // null if the stream is left out
    AVRational time_base;
    int64_t zero; // the input's timestamp at which the output begins
    int64_t last_dts;
    lf_transcoder transcoder;
    const AVStream *input;
    bool has_one_setup;      // the container describes its sound once, in the header
    uint8_t adts[ADTS_SIZE]; // the first packet's header, if it is AAC that has them
} track;

struct lf_tracks {
    track added; // sound that comes as samples
    lf_parts left_out;
    int count;
    track items[];
};

static bool can_copy(const lf_muxer *muxer, const AVCodecParameters *stream)
{
    const AVOutputFormat *format = muxer->container->oformat;
    const char *codec = avcodec_get_name(stream->codec_id);
    // MP4 can hold more kinds of sound than players accept in it.
    if (lf_muxer_is_mp4(muxer))
        return av_match_name(codec, "aac,mp3,ac3,eac3,alac,mov_text") ||
               (strcmp(format->name, "mov") == 0 &&
                av_match_name(codec, "pcm_s16le,pcm_s16be,pcm_s24le,pcm_s24be"));
    if (strcmp(format->name, "mpegts") == 0)
        return av_match_name(codec, "aac,mp2,mp3,ac3,eac3,opus,dvb_subtitle");
    return avformat_query_codec(format, stream->codec_id, FF_COMPLIANCE_NORMAL) == 1;
}

static enum AVCodecID replacement_codec(const lf_muxer *muxer, const AVCodecParameters *stream)
{
    const AVOutputFormat *format = muxer->container->oformat;
    if (stream->codec_type == AVMEDIA_TYPE_AUDIO)
        return av_match_name(format->name, "webm,ogv") ? AV_CODEC_ID_OPUS : AV_CODEC_ID_AAC;
    const AVCodecDescriptor *codec = avcodec_descriptor_get(stream->codec_id);
    if (!codec || !(codec->props & AV_CODEC_PROP_TEXT_SUB))
        return AV_CODEC_ID_NONE;
    return lf_muxer_is_mp4(muxer) ? AV_CODEC_ID_MOV_TEXT : format->subtitle_codec;
}

// Packets before time zero prime the decoder. Only MP4, and Opus with its declared delay, can have
// them without shifting the video.
static bool mux(track *self, AVPacket *packet, AVRational time_base, lf_error *error)
{
    const bool is_opus = self->output->codecpar->codec_id == AV_CODEC_ID_OPUS;
    const double earliest = lf_muxer_is_mp4(self->muxer) ? -0.1 : is_opus ? -0.0075 : 0;
    if ((double)packet->pts * av_q2d(time_base) < earliest)
        return true;
    return lf_muxer_write(self->muxer, packet, time_base, self->output, &self->last_dts, error);
}

static bool mux_encoded(void *context, AVPacket *packet, lf_error *error)
{
    track *self = context;
    if (self->adts[0]) {
        const int size = packet->size + ADTS_SIZE;
        if (av_grow_packet(packet, ADTS_SIZE) < 0)
            return lf_fail_memory(error);
        uint8_t *header = packet->data;
        memmove(header + ADTS_SIZE, header, (size_t)(size - ADTS_SIZE));
        memcpy(header, self->adts, ADTS_SIZE);
        header[1] |= 1; // no checksum
        header[3] = (uint8_t)((header[3] & 0xfc) | size >> 11);
        header[4] = (uint8_t)(size >> 3);
        header[5] = (uint8_t)(size << 5 | 0x1f);
        header[6] = 0xfc;
    }
    return mux(self, packet, self->transcoder.encoder->time_base, error);
}

static bool open_encoder(track *self, const AVCodecParameters *input, enum AVCodecID codec,
                         const lf_sound_setup *setup)
{
    self->transcoder.consume = mux_encoded;
    self->transcoder.context = self;
    return lf_transcoder_open(&self->transcoder, input, self->time_base, codec,
                              self->muxer->container->oformat->flags & AVFMT_GLOBALHEADER, setup);
}

static bool open_transcoder(track *self, const AVCodecParameters *input)
{
    return open_encoder(self, input, replacement_codec(self->muxer, input), NULL);
}

// Sound that is encoded only for the sake of its edits keeps its channels, and stays lossless.
static bool open_editor(track *self, const AVCodecParameters *input)
{
    const bool is_lossless =
        av_match_name(avcodec_get_name(input->codec_id),
                      "flac,alac,pcm_s16le,pcm_s16be,pcm_s24le,pcm_s24be,pcm_s32le,pcm_f32le");
    const lf_sound_setup own = {input->sample_rate, input->ch_layout};
    return open_encoder(self, input,
                        is_lossless ? input->codec_id : replacement_codec(self->muxer, input),
                        &own) ||
           open_transcoder(self, input);
}

// For what the transcoder makes, if there is one.
static bool add_stream(track *self, const AVCodecParameters *input, lf_error *error)
{
    const AVCodecContext *encoder = self->transcoder.encoder;
    self->output = avformat_new_stream(self->muxer->container, NULL);
    if (!self->output || (encoder ? avcodec_parameters_from_context(self->output->codecpar, encoder)
                                  : avcodec_parameters_copy(self->output->codecpar, input)) < 0)
        return lf_fail_memory(error);
    self->output->codecpar->codec_tag = 0;
    self->output->time_base = encoder ? encoder->time_base : self->time_base;
    return true;
}

static lf_parts part_of(const AVStream *stream)
{
    const enum AVMediaType type = stream->codecpar->codec_type;
    return type == AVMEDIA_TYPE_AUDIO      ? LF_PART_SOUND
           : type == AVMEDIA_TYPE_SUBTITLE ? LF_PART_SUBTITLES
                                           : 0;
}

// Leaves `output` null if the stream cannot be carried. Sound that has edits is never copied.
static bool add_track(track *self, lf_error *error)
{
    const AVFormatContext *container = self->muxer->container;
    const AVCodecParameters *parameters = self->input->codecpar;
    const bool is_sound = part_of(self->input) == LF_PART_SOUND && parameters->sample_rate > 0;
    if (!is_sound && part_of(self->input) != LF_PART_SUBTITLES)
        return true;
    const bool fits = can_copy(self->muxer, parameters);
    const bool copies = fits && !(is_sound && self->transcoder.edits.count);
    if (!copies && !(fits ? open_editor : open_transcoder)(self, parameters))
        return true;
    if (!add_stream(self, parameters, error))
        return false;
    self->has_one_setup = copies && (container->oformat->flags & AVFMT_GLOBALHEADER) &&
                          parameters->codec_id == AV_CODEC_ID_AAC;
    self->output->disposition = self->input->disposition;
    return true;
}

static void name_stream(lf_losses *losses, const AVStream *stream)
{
    const char *kind = av_get_media_type_string(stream->codecpar->codec_type);
    lf_add_loss(losses, "%s stream %d (%s)",
                stream->disposition & AV_DISPOSITION_ATTACHED_PIC ? "cover art"
                : kind                                            ? kind
                                                                  : "unknown",
                stream->index, avcodec_get_name(stream->codecpar->codec_id));
}

static void name_losses(const track *self, const lf_source_info *source, lf_losses *losses)
{
    const AVStream *stream = self->input;
    // QuickTime keeps chapters and timecode in data streams, and they go another way.
    const bool goes_otherwise =
        stream->codecpar->codec_type == AVMEDIA_TYPE_DATA &&
        av_match_name(av_fourcc2str(stream->codecpar->codec_tag), "text,tx3g,tmcd");
    const int channels = stream->codecpar->ch_layout.nb_channels;
    if (!self->output && stream->index != source->stream && !goes_otherwise)
        name_stream(losses, stream);
    else if (self->output && self->output->codecpar->ch_layout.nb_channels < channels)
        lf_add_loss(losses, "the %d separate channels of audio stream %d", channels, stream->index);
}

static bool carry_metadata(lf_tracks *self, const AVFormatContext *input, lf_muxer *muxer,
                           const lf_sink_options *options, int64_t zero, lf_error *error)
{
    const bool with_tags = !(options->left_out & LF_PART_TAGS);
    bool lacks_tags = lf_copy_tags(&muxer->container->metadata, input->metadata, with_tags);
    for (track *item = self->items; item < self->items + self->count; item++) {
        if (!item->output)
            continue;
        lacks_tags |= lf_copy_tags(&item->output->metadata, item->input->metadata, with_tags);
        if (!with_tags)
            lf_erase_codec_tags(item->output->codecpar);
    }
    self->left_out |= (lacks_tags ? LF_PART_TAGS : 0) |
                      (input->nb_chapters ? options->left_out & LF_PART_CHAPTERS : 0);
    return (options->left_out & LF_PART_CHAPTERS) ||
           lf_copy_chapters(muxer, input, zero, options->duration, with_tags, error);
}

lf_tracks *lf_tracks_create(const lf_source_info *source, lf_muxer *muxer,
                            const lf_sink_options *options, lf_losses *losses, lf_error *error)
{
    const AVFormatContext *input = source->container;
    lf_tracks *self =
        lf_alloc(1, sizeof *self + (input ? input->nb_streams : 0) * sizeof(track), error);
    if (!self || !input || muxer->container->oformat->audio_codec == AV_CODEC_ID_NONE)
        return self;
    const int64_t zero = source->origin + llrint(options->start * AV_TIME_BASE);
    bool ok = true;
    for (; ok && self->count < (int)input->nb_streams; self->count++) {
        const AVStream *stream = input->streams[self->count];
        track *item = &self->items[self->count];
        *item = (track){.muxer = muxer,
                        .input = stream,
                        .time_base = stream->time_base,
                        .last_dts = AV_NOPTS_VALUE,
                        .zero = av_rescale_q(zero, AV_TIME_BASE_Q, stream->time_base),
                        .transcoder = {.edits = options->sound_edits, .start = options->start}};
        if (part_of(stream) & options->left_out) {
            self->left_out |= part_of(stream);
            continue;
        }
        ok = source->is_live || add_track(item, error);
        name_losses(item, source, losses);
    }
    if (!ok || !carry_metadata(self, input, muxer, options, zero, error))
        lf_tracks_destroy(&self);
    return self;
}

lf_parts lf_tracks_left_out(const lf_tracks *tracks)
{
    return tracks->left_out;
}

bool lf_tracks_add_sound(lf_tracks *tracks, lf_muxer *muxer, lf_error *error)
{
    const AVCodecParameters samples = {.codec_type = AVMEDIA_TYPE_AUDIO,
                                       .codec_id =
                                           AV_NE(AV_CODEC_ID_PCM_S16BE, AV_CODEC_ID_PCM_S16LE),
                                       .sample_rate = LF_SOUND_RATE,
                                       .ch_layout = AV_CHANNEL_LAYOUT_STEREO};
    track *self = &tracks->added;
    *self = (track){.muxer = muxer, .time_base = {1, LF_SOUND_RATE}, .last_dts = AV_NOPTS_VALUE};
    return open_transcoder(self, &samples)
               ? add_stream(self, &samples, error)
               : lf_fail(error, "this FFmpeg cannot encode the sound as %s",
                         avcodec_get_name(replacement_codec(muxer, &samples)));
}

void lf_tracks_destroy(lf_tracks **tracks)
{
    if (!*tracks)
        return;
    lf_transcoder_close(&(*tracks)->added.transcoder);
    for (int i = 0; i < (*tracks)->count; i++)
        lf_transcoder_close(&(*tracks)->items[i].transcoder);
    free(*tracks);
    *tracks = NULL;
}

// AAC from a broadcast says its rate and layout in each packet, and may change them. From then on
// it is converted back to what the output's header has.
static bool follow_setup(track *self, const AVPacket *packet, lf_error *error)
{
    static const int rates[16] = {96000, 88200, 64000, 48000, 44100, 32000, 24000,
                                  22050, 16000, 12000, 11025, 8000,  7350};
    const uint8_t *header = packet->data, *first = self->adts;
    if (!self->has_one_setup || self->transcoder.encoder || packet->size < ADTS_SIZE ||
        header[0] != 0xff || (header[1] & 0xf6) != 0xf0)
        return true;
    if (!first[0])
        memcpy(self->adts, header, ADTS_SIZE);
    if (((first[2] ^ header[2]) & 0x3d) == 0 && (first[3] ^ header[3]) >> 6 == 0)
        return true;
    const int layout = (first[2] & 1) << 2 | first[3] >> 6;
    const lf_sound_setup setup = {rates[first[2] >> 2 & 15],
                                  {.nb_channels = layout == 7 ? 8 : layout}};
    return open_encoder(self, self->input->codecpar, AV_CODEC_ID_AAC, &setup) ||
           lf_fail(error,
                   "the sound changes its rate or its channels, and cannot be converted back");
}

bool lf_tracks_write(lf_tracks *tracks, AVPacket *packet, lf_error *error)
{
    track *self =
        packet->stream_index < tracks->count ? &tracks->items[packet->stream_index] : NULL;
    const int64_t stamp = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    if (!self || !self->output || stamp == AV_NOPTS_VALUE)
        return true;
    packet->pts = stamp - self->zero;
    if (self->output->codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE && packet->pts < 0) {
        packet->duration += packet->pts;
        packet->pts = 0;
        if (packet->duration <= 0)
            return true;
    }
    packet->dts = packet->pts;
    if (!follow_setup(self, packet, error))
        return false;
    return self->transcoder.encoder ? lf_transcode(&self->transcoder, packet, error)
                                    : mux(self, packet, self->time_base, error);
}

bool lf_tracks_write_sound(lf_tracks *tracks, int64_t position, const lf_sound_sample *samples,
                           int count, lf_error *error)
{
    AVPacket *packet = av_packet_alloc();
    if (!packet || av_new_packet(packet, count * (int)sizeof *samples) < 0) {
        av_packet_free(&packet);
        return lf_fail_memory(error);
    }
    memcpy(packet->data, samples, (size_t)packet->size);
    packet->pts = position;
    const bool ok = lf_transcode(&tracks->added.transcoder, packet, error);
    av_packet_free(&packet);
    return ok;
}

static bool flush(track *self, lf_error *error)
{
    return !self->output || !self->transcoder.encoder ||
           lf_transcode(&self->transcoder, NULL, error);
}

bool lf_tracks_finish(lf_tracks *tracks, lf_notifier notifier, lf_error *error)
{
    for (track *item = tracks->items; item < tracks->items + tracks->count; item++) {
        const lf_transcoder *converter = &item->transcoder;
        if (!flush(item, error))
            return false;
        if (converter->failures)
            lf_warn(notifier,
                    "%d packets of stream %d could not be decoded, first at %.2f s of the output",
                    converter->failures, item->input->index, converter->first_failure);
    }
    return flush(&tracks->added, error);
}
