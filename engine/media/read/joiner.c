#include "media/read/joiner.h"

#include <libavutil/avstring.h>

// A stream may step back this far within a piece, and all may pause for this long.
enum { MOST_BACKWARD = AV_TIME_BASE, LONGEST_PAUSE = 10 * AV_TIME_BASE };

void lf_joiner_init(lf_joiner *joiner, const AVFormatContext *container)
{
    // Elsewhere a long pause is a picture that stands. MP4 has an index, and edits that go back.
    *joiner = (lf_joiner){.joins_backward = !av_match_name("mp4", container->iformat->name),
                          .joins_forward = container->iformat->flags & AVFMT_TS_DISCONT,
                          .end = AV_NOPTS_VALUE,
                          .first_join = AV_NOPTS_VALUE,
                          .last_join = AV_NOPTS_VALUE};
}

void lf_joiner_free(lf_joiner *joiner)
{
    free(joiner->offsets.items);
    free(joiner->streams.items);
}

static int64_t offset_of(const lf_joiner *self, int piece)
{
    return piece ? self->offsets.items[piece - 1] : 0;
}

static bool fits(const lf_joiner *self, const lf_joined_stream *stream, int64_t time, int64_t slack)
{
    return (stream->last == AV_NOPTS_VALUE || time >= stream->last - slack) &&
           (!self->joins_forward || self->end == AV_NOPTS_VALUE ||
            time <= self->end + LONGEST_PAUSE);
}

// Another stream may have begun the next piece already, a little before or after this one.
static bool find_piece(lf_joiner *self, lf_joined_stream *stream, int64_t dts, int64_t pts,
                       lf_error *error)
{
    if (fits(self, stream, dts + offset_of(self, stream->piece), MOST_BACKWARD))
        return true;
    int piece = stream->piece + 1;
    while (piece <= self->offsets.count &&
           !fits(self, stream, dts + offset_of(self, piece), 3 * MOST_BACKWARD))
        piece++;
    if (piece > self->offsets.count && !lf_list_push(&self->offsets, self->end - pts, error))
        return false;
    self->first_join = self->first_join == AV_NOPTS_VALUE ? self->end : self->first_join;
    self->last_join = self->end;
    self->piece = FFMAX(self->piece, piece);
    stream->piece = piece;
    stream->overlaps = stream->last != AV_NOPTS_VALUE;
    return true;
}

static int64_t microseconds(int64_t stamp, const AVStream *stream)
{
    return av_clip64(av_rescale_q(stamp, stream->time_base, AV_TIME_BASE_Q), INT64_MIN / 8,
                     INT64_MAX / 8);
}

bool lf_join(lf_joiner *joiner, const AVStream *stream, AVPacket *packet, lf_error *error)
{
    const enum AVMediaType type = stream->codecpar->codec_type;
    const bool is_steady = (type == AVMEDIA_TYPE_VIDEO || type == AVMEDIA_TYPE_AUDIO) &&
                           !(stream->disposition & AV_DISPOSITION_ATTACHED_PIC);
    if (!joiner->joins_backward)
        return true;
    while (joiner->streams.count <= stream->index)
        if (!lf_list_push(&joiner->streams, ((lf_joined_stream){0, AV_NOPTS_VALUE, false}), error))
            return false;
    lf_joined_stream *own = &joiner->streams.items[stream->index];
    if (own->last == AV_NOPTS_VALUE)
        own->piece = joiner->piece;
    if (is_steady && packet->dts != AV_NOPTS_VALUE) {
        const int64_t dts = microseconds(packet->dts, stream);
        const int64_t pts = packet->pts == AV_NOPTS_VALUE ? dts : microseconds(packet->pts, stream);
        if (!find_piece(joiner, own, dts, pts, error))
            return false;
        const int64_t offset = offset_of(joiner, own->piece);
        own->overlaps &= type == AVMEDIA_TYPE_AUDIO && dts + offset <= own->last;
        own->last = own->overlaps ? own->last : dts + offset;
        joiner->end = FFMAX(joiner->end, pts + offset + microseconds(packet->duration, stream));
        if (own->overlaps)
            av_shrink_packet(packet, 0);
    }
    const int64_t shift =
        av_rescale_q(offset_of(joiner, own->piece), AV_TIME_BASE_Q, stream->time_base);
    packet->pts += packet->pts == AV_NOPTS_VALUE ? 0 : shift;
    packet->dts += packet->dts == AV_NOPTS_VALUE ? 0 : shift;
    return true;
}

void lf_joiner_resume(lf_joiner *joiner, int piece)
{
    joiner->streams.count = 0;
    joiner->piece = piece;
    joiner->end = AV_NOPTS_VALUE;
}
