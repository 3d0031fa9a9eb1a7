#include "media/write/muxer.h"

#include "media/compat.h"

#include <errno.h>
#include <libavutil/avstring.h>

enum { IO_BUFFER_SIZE = 1 << 18 };

// For how many microseconds one stream waits for another in a file that must outlast a crash.
enum { LONGEST_FLUSH_DELAY = AV_TIME_BASE / 4 };

static int write_bytes(void *opaque, lf_written_byte *bytes, int size)
{
    lf_muxer *self = opaque;
    if (!self->write_error && fwrite(bytes, 1, (size_t)size, self->file.stream) != (size_t)size)
        self->write_error = AVERROR(errno);
    return self->write_error ? self->write_error : size;
}

static int64_t seek_file(void *opaque, int64_t offset, int whence)
{
    const lf_muxer *self = opaque;
    if (whence == AVSEEK_SIZE)
        return AVERROR(ENOSYS);
    return fseeko(self->file.stream, offset, whence) == 0 ? ftello(self->file.stream)
                                                          : AVERROR(errno);
}

static bool check(const lf_muxer *self, int status, lf_error *error)
{
    status = self->write_error ? self->write_error : status;
    if (status < 0)
        lf_output_explain(&self->file, status, error);
    return status >= 0;
}

bool lf_muxer_open(lf_muxer *muxer, const AVOutputFormat *format, const char *path,
                   lf_output_mode mode, lf_error *error)
{
    if (!lf_output_open(&muxer->file, path, mode, error))
        return false;
    muxer->flushes = mode == LF_OUTPUT_DIRECT;
    setvbuf(muxer->file.stream, NULL, _IONBF, 0);
    if (avformat_alloc_output_context2(&muxer->container, format, NULL, NULL) < 0)
        return lf_fail_memory(error);
    pthread_mutex_init(&muxer->writing, NULL);
    if (muxer->flushes)
        muxer->container->max_interleave_delta = LONGEST_FLUSH_DELAY;
    // Lets y4m carry more than 8 bits.
    muxer->container->strict_std_compliance = FF_COMPLIANCE_UNOFFICIAL;
    uint8_t *buffer = av_malloc(IO_BUFFER_SIZE);
    if (buffer)
        muxer->container->pb =
            avio_alloc_context(buffer, IO_BUFFER_SIZE, 1, muxer, NULL, write_bytes,
                               muxer->file.is_regular ? seek_file : NULL);
    if (!muxer->container->pb)
        av_free(buffer);
    return muxer->container->pb || lf_fail_memory(error);
}

bool lf_muxer_is_mp4(const lf_muxer *muxer)
{
    return av_match_name(muxer->container->oformat->name, "mp4,mov,ipod");
}

bool lf_muxer_start(lf_muxer *muxer, lf_error *error)
{
    AVDictionary *settings = NULL;
    if (lf_muxer_is_mp4(muxer) && !muxer->container->pb->seekable)
        av_dict_set(&settings, "movflags", "+frag_keyframe+delay_moov", 0);
    if (av_match_name(muxer->container->oformat->name, "matroska,webm"))
        av_dict_set(&settings, "avoid_negative_ts", "disabled", 0);
    const int status = avformat_write_header(muxer->container, &settings);
    av_dict_free(&settings);
    muxer->started = status >= 0;
    return check(muxer, status, error);
}

bool lf_muxer_write(lf_muxer *muxer, AVPacket *packet, AVRational time_base, const AVStream *stream,
                    int64_t *last_dts, lf_error *error)
{
    av_packet_rescale_ts(packet, time_base, stream->time_base);
    packet->stream_index = stream->index;
    packet->pos = -1;
    // A coarser clock, or a damaged input, can put two packets at one time.
    if (packet->dts == AV_NOPTS_VALUE)
        packet->dts = packet->pts;
    if (*last_dts != AV_NOPTS_VALUE && packet->dts <= *last_dts)
        packet->dts = *last_dts + 1;
    packet->pts = FFMAX(packet->pts, packet->dts);
    *last_dts = packet->dts;
    pthread_mutex_lock(&muxer->writing);
    int status = av_interleaved_write_frame(muxer->container, packet);
    if (status >= 0 && muxer->flushes) {
        status = av_write_frame(muxer->container, NULL);
        avio_flush(muxer->container->pb);
    }
    const bool ok = check(muxer, status, error);
    pthread_mutex_unlock(&muxer->writing);
    return ok;
}

bool lf_muxer_close(lf_muxer *muxer, lf_output_outcome outcome, lf_error *error)
{
    bool ok = true;
    if (muxer->started && outcome != LF_OUTPUT_DISCARD)
        ok = check(muxer, av_write_trailer(muxer->container), error);
    if (muxer->container && muxer->container->pb) {
        av_freep(&muxer->container->pb->buffer);
        avio_context_free(&muxer->container->pb);
    }
    if (muxer->container)
        pthread_mutex_destroy(&muxer->writing);
    avformat_free_context(muxer->container);
    muxer->container = NULL;
    muxer->started = false;
    return lf_output_close(&muxer->file, ok ? outcome : LF_OUTPUT_DISCARD, error) && ok;
}
