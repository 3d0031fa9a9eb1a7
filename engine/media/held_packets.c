#include "media/held_packets.h"

#include <math.h>

enum { MOST_BYTES = 256 << 20, BYTES_PER_PACKET = 256 };

typedef struct {
    AVPacket *packet;
    double time;
} entry;

bool lf_hold_packet(lf_held_packets *held, const AVPacket *packet, double time, lf_error *error)
{
    if (!held->waiting &&
        (held->waiting = av_fifo_alloc2(64, sizeof(entry), AV_FIFO_FLAG_AUTO_GROW)))
        av_fifo_auto_grow_limit(held->waiting, 2 * MOST_BYTES / BYTES_PER_PACKET);
    entry next = {av_packet_clone(packet), time};
    if (!held->waiting || !next.packet || av_fifo_write(held->waiting, &next, 1) < 0) {
        av_packet_free(&next.packet);
        return lf_fail_memory(error);
    }
    held->bytes += BYTES_PER_PACKET + (size_t)packet->size;
    return true;
}

AVPacket *lf_release_packet(lf_held_packets *held, double until, bool is_final)
{
    for (entry oldest; held->waiting && av_fifo_peek(held->waiting, &oldest, 1, 0) >= 0;) {
        if (oldest.time >= until && !is_final && held->bytes < MOST_BYTES)
            break;
        av_fifo_drain2(held->waiting, 1);
        held->bytes -= BYTES_PER_PACKET + (size_t)oldest.packet->size;
        if (oldest.time < until || !is_final)
            return oldest.packet;
        av_packet_free(&oldest.packet);
    }
    return NULL;
}

void lf_held_packets_free(lf_held_packets *held)
{
    lf_release_packet(held, -INFINITY, true);
    av_fifo_freep2(&held->waiting);
}
