#include "media/read/replay.h"

void lf_replay_free(lf_replay *replay)
{
    for (int i = 0; i < replay->packets.count; i++)
        av_packet_free(&replay->packets.items[i]);
    free(replay->packets.items);
    *replay = (lf_replay){0};
}

bool lf_replay_add(lf_replay *replay, const AVPacket *packet, lf_error *error)
{
    if (!lf_list_reserve(&replay->packets, 1, error))
        return false;
    AVPacket *copy = packet ? av_packet_clone(packet) : NULL;
    if (packet && !copy)
        return lf_fail_memory(error);
    replay->packets.items[replay->packets.count++] = copy;
    replay->bytes += copy ? (size_t)copy->size : 0;
    return true;
}

AVPacket *lf_replay_next(lf_replay *replay, int64_t *number)
{
    *number = replay->dropped + replay->next + 1;
    return replay->packets.items[replay->next++];
}

// Null if it is not kept.
static AVPacket *packet_at(const lf_replay *self, int64_t number)
{
    return number > self->dropped && number <= self->dropped + self->packets.count
               ? self->packets.items[number - self->dropped - 1]
               : NULL;
}

// A container gives new parameter sets only once, so the first packet that is kept inherits them.
static bool pass_on_extradata(const AVPacket *from, AVPacket *to)
{
    size_t size = 0;
    const uint8_t *data = av_packet_get_side_data(from, AV_PKT_DATA_NEW_EXTRADATA, &size);
    if (!data || av_packet_get_side_data(to, AV_PKT_DATA_NEW_EXTRADATA, NULL))
        return true;
    uint8_t *copy = av_packet_new_side_data(to, AV_PKT_DATA_NEW_EXTRADATA, size);
    return copy && memcpy(copy, data, size);
}

static bool drop_before(lf_replay *self, int64_t number, lf_error *error)
{
    AVPacket **packets = self->packets.items;
    const int count = (int)(number - self->dropped - 1);
    for (int i = count - 1; i >= 0; i--)
        if (!pass_on_extradata(packets[i], packets[count]))
            return lf_fail_memory(error);
    for (int i = 0; i < count; i++) {
        self->bytes -= (size_t)packets[i]->size;
        av_packet_free(&packets[i]);
    }
    self->packets.count -= count;
    self->next -= count;
    self->dropped += count;
    memmove(packets, packets + count, (size_t)self->packets.count * sizeof *packets);
    return true;
}

bool lf_replay_count(lf_replay *replay, int64_t number, lf_error *error)
{
    const AVPacket *packet = packet_at(replay, number);
    if (packet && (packet->flags & AV_PKT_FLAG_KEY) && number > replay->anchor) {
        // The keyframe before stays: with gradual refresh, the picture takes a while to be whole.
        if (replay->anchor && !drop_before(replay, replay->anchor, error))
            return false;
        replay->anchor = number;
        replay->frames = 0;
    }
    replay->frames++;
    return true;
}

void lf_replay_rewind(lf_replay *replay)
{
    replay->next = 0;
    replay->awaits_anchor = replay->anchor != 0;
}

bool lf_replay_skip(lf_replay *replay, int64_t number)
{
    replay->awaits_anchor &= number != replay->anchor;
    replay->frames -= !replay->awaits_anchor;
    return packet_at(replay, number) != NULL;
}
