#include "media/sound/soundtrack.h"

#include "core/memory.h"
#include "media/graph.h"
#include "media/read/demuxer.h"

#include <libavcodec/avcodec.h>
#include <libavfilter/buffersink.h>

// In samples. Timestamps within TOLERANCE of the last piece's end continue it, a decoder needs
// PRE_ROLL to settle, and reading on is cheaper than seeking by less than NEAR.
enum { TOLERANCE = LF_SOUND_RATE / 50, PRE_ROLL = LF_SOUND_RATE / 5, NEAR = 2 * LF_SOUND_RATE };
static const AVRational sample_time = {1, LF_SOUND_RATE};

struct lf_soundtrack {
    lf_demuxer demuxer;
    const AVStream *stream;
    int64_t origin; // in samples
    AVCodecContext *decoder;
    lf_graph resampler;
    AVPacket *packet;
    AVFrame *decoded, *piece;
    int64_t piece_start, piece_end, position;
    bool ended, is_damaged;
};

static bool open_decoder(lf_soundtrack *self, lf_error *error)
{
    AVFormatContext *container = self->demuxer.input.container;
    self->stream = lf_choose_sound(container, self->demuxer.video);
    if (!self->stream)
        return lf_fail(error, "%s has no sound", lf_input_name(&self->demuxer.input));
    for (unsigned i = 0; i < container->nb_streams && !self->demuxer.scans; i++)
        if (container->streams[i] != self->stream)
            container->streams[i]->discard = AVDISCARD_ALL;
    self->decoder = avcodec_alloc_context3(avcodec_find_decoder(self->stream->codecpar->codec_id));
    self->packet = av_packet_alloc();
    self->decoded = av_frame_alloc();
    if (!self->decoder || !self->packet || !self->decoded ||
        avcodec_parameters_to_context(self->decoder, self->stream->codecpar) < 0)
        return lf_fail_memory(error);
    self->decoder->pkt_timebase = self->stream->time_base;
    const int status = avcodec_open2(self->decoder, NULL, NULL);
    return status >= 0 || lf_fail_av(error, status, "cannot decode the sound of %s",
                                     lf_input_name(&self->demuxer.input));
}

lf_soundtrack *lf_soundtrack_open(const lf_input_options *options, const lf_source_info *video,
                                  lf_error *error)
{
    lf_soundtrack *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->origin = av_rescale_q(video->origin, AV_TIME_BASE_Q, sample_time);
    if (!lf_demuxer_open(&self->demuxer, options, video->stream + 1, NULL, error) ||
        !open_decoder(self, error))
        lf_soundtrack_close(&self);
    return self;
}

void lf_soundtrack_close(lf_soundtrack **track)
{
    lf_soundtrack *self = *track;
    if (!self)
        return;
    av_frame_free(&self->piece);
    av_frame_free(&self->decoded);
    av_packet_free(&self->packet);
    lf_graph_close(&self->resampler);
    avcodec_free_context(&self->decoder);
    lf_demuxer_close(&self->demuxer);
    free(self);
    *track = NULL;
}

static void seek(lf_soundtrack *self, int64_t position)
{
    lf_error ignored;
    lf_demuxer_seek(&self->demuxer, (double)position / LF_SOUND_RATE - 1, &ignored);
    avcodec_flush_buffers(self->decoder);
    lf_graph_close(&self->resampler);
    av_frame_free(&self->piece);
    self->piece_start = self->piece_end = INT32_MIN;
    self->ended = false;
}

static void feed_decoder(lf_soundtrack *self)
{
    AVPacket *packet = self->packet;
    lf_error ignored;
    if (self->demuxer.ended || !lf_demuxer_read(&self->demuxer, packet, &ignored) ||
        self->demuxer.ended) {
        self->ended = avcodec_send_packet(self->decoder, NULL) < 0;
        return;
    }
    const int64_t end =
        packet->pts == AV_NOPTS_VALUE
            ? INT64_MAX
            : av_rescale_q(packet->pts + packet->duration, self->stream->time_base, sample_time) -
                  self->origin;
    if (packet->stream_index == self->stream->index && packet->size > 0 &&
        end >= self->position - PRE_ROLL)
        self->is_damaged |= avcodec_send_packet(self->decoder, packet) < 0 && end > self->position;
    av_packet_unref(packet);
}

// A new graph takes over where the rate or the channels change.
static void resample(lf_soundtrack *self, AVFrame *frame)
{
    lf_error ignored;
    frame->pts = frame->best_effort_timestamp;
    if (frame->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC)
        av_channel_layout_default(&frame->ch_layout, frame->ch_layout.nb_channels);
    if ((!self->resampler.graph || !lf_graph_send(&self->resampler, frame, &ignored)) &&
        lf_graph_open(&self->resampler, LF_SOUND_FORMAT, frame, self->stream->time_base, &ignored))
        lf_graph_send(&self->resampler, frame, &ignored);
}

static void take_piece(lf_soundtrack *self)
{
    lf_error ignored;
    av_frame_free(&self->piece);
    while (!self->ended &&
           !(self->resampler.graph && lf_graph_receive(&self->resampler, &self->piece, &ignored) &&
             self->piece)) {
        if (avcodec_receive_frame(self->decoder, self->decoded) >= 0)
            resample(self, self->decoded);
        else
            feed_decoder(self);
    }
    if (!self->piece)
        return;
    const int64_t stamped =
        self->piece->pts == AV_NOPTS_VALUE
            ? self->piece_end
            : av_rescale_q(self->piece->pts, av_buffersink_get_time_base(self->resampler.output),
                           sample_time) -
                  self->origin;
    self->piece_start = llabs(stamped - self->piece_end) < TOLERANCE ? self->piece_end : stamped;
    self->piece_end = self->piece_start + self->piece->nb_samples;
}

void lf_soundtrack_read(lf_soundtrack *track, int64_t position, lf_sound_sample *samples, int count)
{
    if (position < track->position || position > track->position + NEAR)
        seek(track, position);
    memset(samples, 0, (size_t)count * sizeof *samples);
    const int64_t end = position + count;
    for (track->position = position; !track->ended; take_piece(track)) {
        if (track->piece)
            lf_copy_samples(track->piece, track->piece_start, position, samples, count);
        if (track->piece && track->piece_end >= end)
            break;
    }
    track->position = end;
}

bool lf_soundtrack_is_damaged(const lf_soundtrack *track)
{
    return track->is_damaged;
}
