#include "media/read/streams.h"

#include <libavutil/avstring.h>

static int64_t stream_rank(const AVStream *stream)
{
    const int64_t area = (int64_t)stream->codecpar->width * stream->codecpar->height;
    return (int64_t)(stream->nb_frames != 1) << 41 |
           (int64_t) !!(stream->disposition & AV_DISPOSITION_DEFAULT) << 40 | area;
}

// Writes their numbers, and returns their count.
static int list_videos(const AVFormatContext *container, char *numbers, size_t size)
{
    int count = 0;
    for (unsigned i = 0; i < container->nb_streams; i++)
        if (container->streams[i]->codecpar->codec_type == AVMEDIA_TYPE_VIDEO)
            av_strlcatf(numbers, size, "%s%u", count++ ? ", " : "", i);
    return count;
}

bool lf_check_only_video(const lf_input *input, lf_error *error)
{
    char choices[256] = "";
    return list_videos(input->container, choices, sizeof choices) < 2 ||
           lf_fail(error,
                   "%s has several videos or cover pictures, and a run reads only one; name each "
                   "of the streams %s in turn with --stream",
                   lf_input_name(input), choices);
}

AVStream *lf_choose_video(const lf_input *input, int wanted, lf_error *error)
{
    const AVFormatContext *container = input->container;
    AVStream *chosen = NULL;
    char choices[256] = "";
    for (unsigned i = 0; i < container->nb_streams; i++) {
        AVStream *stream = container->streams[i];
        if (stream->codecpar->codec_type != AVMEDIA_TYPE_VIDEO)
            continue;
        if (wanted ? wanted == (int)i + 1
                   : !(stream->disposition & AV_DISPOSITION_ATTACHED_PIC) &&
                         (!chosen || stream_rank(stream) > stream_rank(chosen)))
            chosen = stream;
    }
    // FFmpeg would draw any text file as a terminal.
    if (chosen && chosen->codecpar->codec_id != AV_CODEC_ID_ANSI)
        return chosen;
    if (!chosen && wanted && list_videos(container, choices, sizeof choices))
        (void)lf_fail_usage(error, "stream %d of %s is not video; its video streams are: %s",
                            wanted - 1, lf_input_name(input), choices);
    else
        (void)lf_fail(error, "%s has no video", lf_input_name(input));
    return NULL;
}

AVStream *lf_choose_sound(AVFormatContext *container, const AVStream *video)
{
    const AVCodec *decoder = NULL; // asking for it passes over streams that have none
    const int index =
        av_find_best_stream(container, AVMEDIA_TYPE_AUDIO, -1, video->index, &decoder, 0);
    return index < 0 ? NULL : container->streams[index];
}
