#include "media/tracks.h"

#include "core/memory.h"
#include "media/transcode.h"

#include <libavutil/avstring.h>

typedef struct {
    lf_muxer *muxer;
    AVStream *output; // null if the stream is left out
    AVRational time_base;
    int64_t zero; // the input's timestamp at which the output begins
    int64_t last_dts;
    lf_transcoder transcoder;
} track;

struct lf_tracks {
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

// Where a recording was made is not the export's to pass on; the others describe the old file.
static void copy_tags(AVDictionary **target, const AVDictionary *tags)
{
    static const char *const unwanted[] = {
        "location", "gps", "xyz", "xmp", "encoder", "brand", "minor_version", "duration", "rotate"};
    for (const AVDictionaryEntry *tag = NULL;
         (tag = av_dict_get(tags, "", tag, AV_DICT_IGNORE_SUFFIX));) {
        bool wanted = true;
        for (int i = 0; i < LF_COUNT(unwanted); i++)
            wanted &= !av_stristr(tag->key, unwanted[i]);
        if (wanted)
            av_dict_set(target, tag->key, tag->value, 0);
    }
}

// Leaves `output` null if the stream cannot be carried.
static bool add_track(track *self, const AVStream *input, lf_error *error)
{
    AVFormatContext *container = self->muxer->container;
    const AVCodecParameters *parameters = input->codecpar;
    const bool is_sound =
        parameters->codec_type == AVMEDIA_TYPE_AUDIO && parameters->sample_rate > 0;
    if (!is_sound && parameters->codec_type != AVMEDIA_TYPE_SUBTITLE)
        return true;
    const bool copies = can_copy(self->muxer, parameters);
    if (!copies &&
        !lf_transcoder_open(&self->transcoder, input, replacement_codec(self->muxer, parameters),
                            container->oformat->flags & AVFMT_GLOBALHEADER))
        return true;
    self->output = avformat_new_stream(container, NULL);
    if (!self->output || (copies ? avcodec_parameters_copy(self->output->codecpar, parameters)
                                 : avcodec_parameters_from_context(self->output->codecpar,
                                                                   self->transcoder.encoder)) < 0)
        return lf_fail_memory(error);
    self->output->codecpar->codec_tag = 0;
    self->output->time_base = copies ? input->time_base : self->transcoder.encoder->time_base;
    self->output->disposition = input->disposition;
    copy_tags(&self->output->metadata, input->metadata);
    return true;
}

static bool copy_chapters(AVFormatContext *output, const AVFormatContext *input, int64_t zero,
                          double duration, lf_error *error)
{
    for (unsigned i = 0; i < input->nb_chapters; i++) {
        const AVChapter *chapter = input->chapters[i];
        const int64_t offset = av_rescale_q(zero, AV_TIME_BASE_Q, chapter->time_base);
        const int64_t last =
            duration > 0 ? llrint(duration / av_q2d(chapter->time_base)) : INT64_MAX;
        const int64_t start = FFMAX(chapter->start - offset, 0),
                      end = FFMIN(chapter->end - offset, last);
        if (end <= start)
            continue;
        AVChapter *copy = av_mallocz(sizeof *copy);
        if (!copy ||
            av_dynarray_add_nofree(&output->chapters, (int *)&output->nb_chapters, copy) < 0) {
            av_free(copy);
            return lf_fail_memory(error);
        }
        *copy = (AVChapter){
            .id = chapter->id, .time_base = chapter->time_base, .start = start, .end = end};
        copy_tags(&copy->metadata, chapter->metadata);
    }
    return true;
}

static void name_stream(char *list, size_t size, const AVStream *stream)
{
    const char *kind = av_get_media_type_string(stream->codecpar->codec_type);
    av_strlcatf(list, size, "%s%s stream %d (%s)", list[0] ? ", " : "",
                stream->disposition & AV_DISPOSITION_ATTACHED_PIC ? "cover art"
                : kind                                            ? kind
                                                                  : "unknown",
                stream->index, avcodec_get_name(stream->codecpar->codec_id));
}

lf_tracks *lf_tracks_create(const lf_source_info *source, lf_muxer *muxer, double start,
                            double duration, lf_notifier notifier, lf_error *error)
{
    const AVFormatContext *input = source->container;
    lf_tracks *self = lf_alloc(1, sizeof *self + input->nb_streams * sizeof(track), error);
    if (!self)
        return NULL;
    const int64_t zero = source->origin + llrint(start * AV_TIME_BASE);
    const bool holds_sound = muxer->container->oformat->audio_codec != AV_CODEC_ID_NONE;
    copy_tags(&muxer->container->metadata, input->metadata);
    bool ok = copy_chapters(muxer->container, input, zero, duration, error);
    char dropped[1024] = "";
    for (; ok && holds_sound && self->count < (int)input->nb_streams; self->count++) {
        const AVStream *stream = input->streams[self->count];
        track *item = &self->items[self->count];
        *item = (track){.muxer = muxer,
                        .time_base = stream->time_base,
                        .last_dts = AV_NOPTS_VALUE,
                        .zero = av_rescale_q(zero, AV_TIME_BASE_Q, stream->time_base)};
        ok = source->is_live || add_track(item, stream, error);
        // QuickTime keeps its chapters in a data stream, and they have been copied.
        const bool is_chapters =
            input->nb_chapters && stream->codecpar->codec_id == AV_CODEC_ID_BIN_DATA;
        if (!item->output && stream->index != source->stream && !is_chapters)
            name_stream(dropped, sizeof dropped, stream);
    }
    if (!ok)
        lf_tracks_destroy(&self);
    else if (dropped[0])
        lf_warn(notifier, "not carried over: %s", dropped);
    return self;
}

void lf_tracks_destroy(lf_tracks **tracks)
{
    for (int i = 0; *tracks && i < (*tracks)->count; i++)
        lf_transcoder_close(&(*tracks)->items[i].transcoder);
    free(*tracks);
    *tracks = NULL;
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
    return mux(self, packet, self->transcoder.encoder->time_base, error);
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
    return self->transcoder.encoder
               ? lf_transcode(&self->transcoder, packet, mux_encoded, self, error)
               : mux(self, packet, self->time_base, error);
}

bool lf_tracks_finish(lf_tracks *tracks, lf_error *error)
{
    for (track *item = tracks->items; item < tracks->items + tracks->count; item++)
        if (item->output && item->transcoder.encoder &&
            !lf_transcode(&item->transcoder, NULL, mux_encoded, item, error))
            return false;
    return true;
}
