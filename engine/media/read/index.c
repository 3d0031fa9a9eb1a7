#include "media/read/index.h"

typedef struct {
    int64_t pts, duration;
    int place; // among its group's packets
} shown_packet;

typedef LF_LIST(shown_packet) shown_packets;

static double seconds_of(const lf_index *self, int64_t pts)
{
    return (double)pts * av_q2d(self->time_base);
}

// Leaves the next video packet in `packet`, or an empty one at the end.
static bool read_packet(lf_index *self, lf_error *error)
{
    lf_demuxer *demuxer = &self->demuxer;
    AVPacket *packet = self->packet;
    do {
        av_packet_unref(packet);
        if (!lf_demuxer_read(demuxer, packet, error))
            return false;
    } while (!demuxer->ended && (packet->stream_index != demuxer->video->index || !packet->size));
    if (demuxer->damage.places)
        return lf_fail(error, "is damaged or cut short at %.2f s", demuxer->damage.first);
    if (demuxer->joiner.first_join != AV_NOPTS_VALUE)
        return lf_fail(error, "has a clock that jumps");
    return demuxer->ended || packet->pts != AV_NOPTS_VALUE ||
           lf_fail(error, "has frames without a time");
}

// An index may go by decoding order, and so name a keyframe that is shown too late.
static bool find_start(lf_index *self, double start, lf_error *error)
{
    for (double back = 0;; back = back * 4 + 1) {
        self->seek_time = fmax(start - back, 0);
        if (!lf_demuxer_seek(&self->demuxer, self->seek_time, error) || !read_packet(self, error))
            return false;
        if (self->seek_time == 0 ||
            (self->packet->size && self->packet->pts - self->origin <= self->first_pts))
            return (self->packet->flags & AV_PKT_FLAG_KEY) ||
                   lf_fail(error, "does not begin with a keyframe");
    }
}

bool lf_index_open(lf_index *index, const lf_source_options *options, const lf_source_info *source,
                   lf_error *error)
{
    *index = (lf_index){index->inspect,
                        index->user,
                        index->most_packets,
                        .packet = av_packet_alloc(),
                        .time_base = source->time_base,
                        .origin = av_rescale_q(source->origin, AV_TIME_BASE_Q, source->time_base),
                        .first_pts = source->first->pts,
                        .most_frames = options->max_frames ? options->max_frames : INT_MAX,
                        .part_end = lf_part_end(options)};
    return (index->packet || lf_fail_memory(error)) &&
           lf_demuxer_open(&index->demuxer, &options->input, source->stream + 1, options->cancel,
                           error) &&
           find_start(index, options->start, error);
}

void lf_index_close(lf_index *index)
{
    lf_demuxer_close(&index->demuxer);
    av_packet_free(&index->packet);
    free(index->pts.items);
    free(index->groups.items);
}

// Leaves the next group's keyframe in `packet`. An edit list may hide packets.
static bool read_packets(lf_index *self, lf_group *group, shown_packets *shown, lf_error *error)
{
    const AVPacket *packet = self->packet;
    do {
        const shown_packet own = {packet->pts - self->origin, packet->duration, group->packets++};
        if (self->most_packets && group->packets > self->most_packets)
            return lf_fail(error, "has keyframes that are too far apart");
        if ((self->inspect && !self->inspect(self->user, packet, error)) ||
            (!(packet->flags & AV_PKT_FLAG_DISCARD) && !lf_list_push(shown, own, error)) ||
            !read_packet(self, error))
            return false;
    } while (packet->size && !(packet->flags & AV_PKT_FLAG_KEY));
    return true;
}

static int by_time(const void *first, const void *second)
{
    return FFDIFFSIGN(*(const int64_t *)first, *(const int64_t *)second);
}

static bool add_frames(lf_index *self, lf_group *group, const shown_packets *shown, lf_error *error)
{
    const int hidden = group->packets - shown->count;
    for (int i = 0; i < shown->count && !self->has_ended; i++) {
        const shown_packet *own = &shown->items[i];
        const int number = self->pts.count;
        self->reordering = FFMAX(self->reordering, own->place - hidden - i);
        if (number == 0 && own->pts < self->first_pts)
            continue;
        if (number ? own->pts <= self->pts.items[number - 1] : own->pts != self->first_pts)
            return lf_fail(error, "has frames out of order at %.2f s", seconds_of(self, own->pts));
        self->end_pts = own->pts;
        self->has_ended = number == self->most_frames ||
                          lf_is_past_part(self->part_end, seconds_of(self, own->pts));
        if (self->has_ended)
            break;
        if (!lf_list_push(&self->pts, own->pts, error))
            return false;
        group->key = own->place == 0 ? number : group->key;
        group->count++;
        const int64_t stated = own->duration > 1 || number == 0
                                   ? FFMAX(own->duration, 1)
                                   : own->pts - self->pts.items[number - 1];
        self->end_pts += lf_demuxer_last_duration(&self->demuxer, own->pts, stated);
    }
    return true;
}

bool lf_index_read_group(lf_index *index, lf_error *error)
{
    lf_group group = {index->pts.count, .key = -1,
                      .key_time = seconds_of(index, index->packet->pts - index->origin)};
    shown_packets shown = {0};
    bool ok = read_packets(index, &group, &shown, error);
    if (shown.count > 1)
        qsort(shown.items, (size_t)shown.count, sizeof *shown.items, by_time);
    ok = ok && add_frames(index, &group, &shown, error) &&
         lf_list_push(&index->groups, group, error);
    free(shown.items);
    index->has_ended |= ok && !index->packet->size;
    return ok && (!lf_input_is_cancelled(&index->demuxer.input) ||
                  lf_fail(error, "was not read to its end"));
}

int lf_index_find(const lf_index *index, const AVPacket *packet)
{
    if (packet->pts == AV_NOPTS_VALUE || (packet->flags & AV_PKT_FLAG_DISCARD))
        return -1;
    const int64_t pts = packet->pts - index->origin,
                  *found = bsearch(&pts, index->pts.items, (size_t)index->pts.count, sizeof pts,
                                   by_time);
    return found ? (int)(found - index->pts.items) : -1;
}

lf_timed_frame lf_index_frame(const lf_index *index, int number)
{
    const int64_t pts = index->pts.items[number], end = number + 1 < index->pts.count
                                                            ? index->pts.items[number + 1]
                                                            : index->end_pts;
    const double time = seconds_of(index, pts);
    return (lf_timed_frame){NULL, number, time,
                            fmin(seconds_of(index, end - pts), index->part_end - time)};
}
