#include "media/write/metadata.h"

#include "core/memory.h"

#include <libavutil/avstring.h>

// Where a recording was made is not the export's to pass on; the others describe the old file.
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
