#include "media/write/metadata.h"

#include "core/memory.h"
#include "media/compat.h"

#include <libavutil/avstring.h>
#include <libavutil/opt.h>
#include <libavutil/stereo3d.h>
#include <libavutil/timecode.h>
#include <stdarg.h>

// The place of a recording is private. The other tags here describe only the old file.
static bool is_unwanted(const AVDictionaryEntry *tag)
{
    static const char *const keys[] = {"location",  "gps",      "xyz",      "xmp",
                                       "encoder",   "brand",    "duration", "minor_version",
                                       "vendor_id", "timecode", "rotate"};
    for (int i = 0; i < LF_COUNT(keys); i++)
        if (av_stristr(tag->key, keys[i]))
            return true;
    return strcmp(tag->key, "handler_name") == 0 &&
           av_match_name(tag->value, "SoundHandler,SubtitleHandler");
}

// Such as "de", "ger" or "pt-BR". Matroska takes any text in its place.
static bool is_language_code(const AVDictionaryEntry *tag)
{
    return av_strcasecmp(tag->key, "language") == 0 && strcspn(tag->value, "-,") <= 3 &&
           strlen(tag->value) <= 8;
}

bool lf_copy_tags(AVDictionary **target, const AVDictionary *tags, bool with_text)
{
    bool leaves_out = false;
    for (const AVDictionaryEntry *tag = NULL;
         (tag = av_dict_get(tags, "", tag, AV_DICT_IGNORE_SUFFIX));) {
        if (is_unwanted(tag))
            continue;
        if (with_text || is_language_code(tag))
            av_dict_set(target, tag->key, tag->value, 0);
        else
            leaves_out = true;
    }
    return leaves_out;
}

// The comment header lies between these two marks. Zeros make it one with no vendor and no
// comments, which ends in a set bit; decoders ignore the rest.
void lf_erase_codec_tags(AVCodecParameters *stream)
{
    enum { MARK = 7, COUNTS = 8 };
    const size_t size = (size_t)stream->extradata_size;
    if (stream->codec_id != AV_CODEC_ID_VORBIS || size == 0)
        return;
    uint8_t *comments = memmem(stream->extradata, size, "\3vorbis", MARK);
    const uint8_t *end = memmem(stream->extradata, size, "\5vorbis", MARK);
    if (!comments || !end || end - comments <= MARK + COUNTS)
        return;
    memset(comments + MARK, 0, (size_t)(end - comments - MARK));
    comments[MARK + COUNTS] = 1;
}

// Null if there is no memory.
static AVChapter *add_chapter(AVFormatContext *output, AVChapter chapter, const char *title)
{
    AVChapter *added = av_memdup(&chapter, sizeof chapter);
    if (!added ||
        av_dynarray_add_nofree(&output->chapters, (int *)&output->nb_chapters, added) < 0) {
        av_free(added);
        return NULL;
    }
    av_dict_set(&added->metadata, "title", title, 0);
    return added;
}

bool lf_copy_chapters(lf_muxer *muxer, const AVFormatContext *input, int64_t zero, double duration,
                      bool with_tags, lf_error *error)
{
    static const double shortest_gap = 0.01;
    double covered = 0; // seconds of the output that have chapters
    for (unsigned i = 0; i < input->nb_chapters; i++) {
        const AVChapter *chapter = input->chapters[i];
        const double tick = av_q2d(chapter->time_base);
        const int64_t offset = av_rescale_q(zero, AV_TIME_BASE_Q, chapter->time_base);
        const int64_t last = duration > 0 ? llrint(duration / tick) : INT64_MAX;
        const AVChapter moved = {.id = chapter->id,
                                 .time_base = chapter->time_base,
                                 .start = FFMAX(chapter->start - offset, 0),
                                 .end = FFMIN(chapter->end - offset, last)};
        if (moved.end <= moved.start)
            continue;
        const AVChapter gap = {
            .time_base = moved.time_base, .start = llrint(covered / tick), .end = moved.start};
        if (lf_muxer_is_mp4(muxer) && (double)gap.end * tick >= covered + shortest_gap &&
            !add_chapter(muxer->container, gap, LF_GAP_TITLE))
            return lf_fail_memory(error);
        const AVDictionaryEntry *title = av_dict_get(chapter->metadata, "title", NULL, 0);
        AVChapter *copy = add_chapter(muxer->container, moved, title ? title->value : NULL);
        if (!copy)
            return lf_fail_memory(error);
        lf_copy_tags(&copy->metadata, chapter->metadata, with_tags);
        covered = fmax(covered, (double)moved.end * tick);
    }
    return true;
}

const char *lf_source_timecode(const lf_source_info *source)
{
    const AVFormatContext *input = source->container;
    const AVDictionaryEntry *tag =
        av_dict_get(input->streams[source->stream]->metadata, "timecode", NULL, 0);
    tag = tag ? tag : av_dict_get(input->metadata, "timecode", NULL, 0);
    for (unsigned i = 0; !tag && i < input->nb_streams; i++)
        tag = av_dict_get(input->streams[i]->metadata, "timecode", NULL, 0);
    return tag ? tag->value : NULL;
}

enum { NONE = -1 };

typedef struct {
    const char *name;
    int in_stream, in_frame; // the types of side data, or NONE
    const char *holders;     // the containers, or else the codecs, that keep it
    bool is_hdr;             // it is no loss after tone mapping
} property;

static const property properties[] = {
    {"HDR mastering display", AV_PKT_DATA_MASTERING_DISPLAY_METADATA,
     AV_FRAME_DATA_MASTERING_DISPLAY_METADATA, "mp4,mov,matroska,webm", true},
    {"HDR light levels", AV_PKT_DATA_CONTENT_LIGHT_LEVEL, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL,
     "mp4,mov,matroska,webm", true},
    {"Dolby Vision", AV_PKT_DATA_DOVI_CONF, AV_FRAME_DATA_DOVI_METADATA, "", false},
    {"HDR10+", NONE, AV_FRAME_DATA_DYNAMIC_HDR_PLUS, "", true},
    {"HDR Vivid", NONE, AV_FRAME_DATA_DYNAMIC_HDR_VIVID, "", true},
    {"stereoscopic layout", AV_PKT_DATA_STEREO3D, AV_FRAME_DATA_STEREO3D, "mp4,matroska,webm",
     false},
    {"360-degree projection", AV_PKT_DATA_SPHERICAL, AV_FRAME_DATA_SPHERICAL, "mp4,matroska,webm",
     false},
    {"ICC profile", AV_PKT_DATA_ICC_PROFILE, AV_FRAME_DATA_ICC_PROFILE, "mp4,mov,png,mjpeg", false},
    {"closed captions", NONE, AV_FRAME_DATA_A53_CC, "h264", false},
    {"active format description", NONE, AV_FRAME_DATA_AFD, "", false},
    {"ambient viewing environment", LF_PKT_DATA_AMBIENT, LF_FRAME_DATA_AMBIENT, "mp4,mov", true},
};

void lf_add_loss(lf_losses *losses, const char *format, ...)
{
    av_strlcat(losses->text, losses->text[0] ? ", " : "", sizeof losses->text);
    const size_t length = strlen(losses->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(losses->text + length, sizeof losses->text - length, format, arguments);
    va_end(arguments);
}

static const void *find_property(const lf_source_info *source, const property *wanted, size_t *size)
{
    const void *data = source->container && wanted->in_stream != NONE
                           ? lf_stream_side_data(source->container->streams[source->stream],
                                                 (enum AVPacketSideDataType)wanted->in_stream, size)
                           : NULL;
    const AVFrameSideData *own =
        data || wanted->in_frame == NONE
            ? NULL
            : av_frame_get_side_data(source->first, (enum AVFrameSideDataType)wanted->in_frame);
    *size = own ? own->size : *size;
    data = own ? own->data : data;
    const bool is_flat = data && wanted->in_stream == AV_PKT_DATA_STEREO3D &&
                         ((const AVStereo3D *)data)->type == AV_STEREO3D_2D;
    return is_flat ? NULL : data;
}

static void carry_timecode(const lf_source_info *source, const lf_muxer *muxer, AVStream *stream,
                           double start, lf_losses *losses)
{
    const char *old = source->container && stream ? lf_source_timecode(source) : NULL;
    AVTimecode timecode;
    char text[AV_TIMECODE_STR_SIZE];
    if (!old)
        return;
    if (!av_match_name(muxer->container->oformat->name, "mp4,mov,matroska,webm") ||
        av_timecode_init_from_string(&timecode, source->frame_rate, old, NULL) < 0) {
        lf_add_loss(losses, "timecode");
        return;
    }
    av_timecode_make_string(&timecode, text, (int)((start + 1e-3) * av_q2d(source->frame_rate)));
    av_dict_set(&stream->metadata, "timecode", text, 0);
}

bool lf_carry_side_data(const lf_source_info *source, const lf_adapter *adapter,
                        enum AVCodecID codec, const lf_muxer *muxer, AVStream *stream, double start,
                        lf_losses *losses, lf_error *error)
{
    for (const property *item = properties; item < properties + LF_COUNT(properties); item++) {
        size_t size = 0;
        const void *data = find_property(source, item, &size);
        if (!data || (item->is_hdr && adapter->tone_maps) ||
            av_match_name(avcodec_get_name(codec), item->holders))
            continue;
        if (!stream || !av_match_name(muxer->container->oformat->name, item->holders))
            lf_add_loss(losses, "%s", item->name);
        else if (!lf_stream_add_side_data(stream, (enum AVPacketSideDataType)item->in_stream, data,
                                          size))
            return lf_fail_memory(error);
    }
    // MP4 has either a profile or the usual tags, and prefers the tags.
    if (stream && lf_muxer_is_mp4(muxer) &&
        lf_stream_side_data(stream, AV_PKT_DATA_ICC_PROFILE, NULL))
        av_opt_set(muxer->container->priv_data, "movflags", "+prefer_icc", 0);
    if (adapter->drops_alpha)
        lf_add_loss(losses, "transparency");
    carry_timecode(source, muxer, stream, start, losses);
    return true;
}

void lf_drop_stale_side_data(AVFrame *frame, const lf_adapter *adapter)
{
    for (int i = frame->nb_side_data - 1; i >= 0; i--) {
        const enum AVFrameSideDataType type = frame->side_data[i]->type;
        bool holds = false;
        for (const property *item = properties; item < properties + LF_COUNT(properties); item++)
            holds |= item->in_frame == (int)type && item->holders[0] &&
                     !(item->is_hdr && adapter->tone_maps);
        if (!holds) {
            av_frame_remove_side_data(frame, type);
            i = frame->nb_side_data;
        }
    }
}
