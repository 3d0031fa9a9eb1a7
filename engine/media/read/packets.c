#include "media/read/packets.h"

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

// How far from their pictures subtitles and sound are looked for.
static const double subtitle_seconds = 5, sound_seconds = 400;

static const double longest_subtitle = 120;

lf_other_packets lf_other_packets_of(lf_demuxer *demuxer, double end)
{
    return (lf_other_packets){.demuxer = demuxer, .end = end, .early_until = -INFINITY};
}

void lf_other_packets_drop(lf_other_packets *packets)
{
    lf_held_packets_free(&packets->held);
}

void lf_other_packets_free(lf_other_packets *packets)
{
    lf_other_packets_drop(packets);
    lf_held_packets_free(&packets->early_subtitles);
}

static const AVStream *stream_at(const lf_other_packets *self, int index)
{
    return self->demuxer->input.container->streams[index];
}

static bool is_subtitle(const lf_other_packets *self, int stream)
{
    return stream_at(self, stream)->codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE;
}

// Subtitles without a length are ended by a later packet, and stay in the order of the file.
static bool is_early_subtitle(const lf_other_packets *self, const AVPacket *packet)
{
    return is_subtitle(self, packet->stream_index) && packet->duration > 0 &&
           lf_demuxer_time(self->demuxer, packet) < self->early_until;
}

// Holds a packet that begins before the part's end. A subtitle must also end there.
static bool hold(const lf_other_packets *self, lf_held_packets *held, AVPacket *packet,
                 lf_error *error)
{
    const double time = lf_demuxer_time(self->demuxer, packet);
    const double ticks =
        (self->end - time) / av_q2d(stream_at(self, packet->stream_index)->time_base);
    if (ticks > 0 && is_subtitle(self, packet->stream_index) && (double)packet->duration > ticks)
        packet->duration = llrint(ticks);
    return ticks <= 0 || lf_hold_packet(held, packet, time, error);
}

bool lf_collect_early_subtitles(lf_other_packets *packets, double start, lf_error *error)
{
    lf_demuxer *demuxer = packets->demuxer;
    bool has_any = false;
    for (int i = 0; demuxer && i < (int)demuxer->input.container->nb_streams; i++)
        has_any |= is_subtitle(packets, i);
    if (!has_any)
        return true;
    const lf_damage damage = demuxer->damage;
    packets->early_until = start;
    AVPacket *packet = av_packet_alloc();
    bool ok = (packet || lf_fail_memory(error)) &&
              lf_demuxer_seek(demuxer, start - longest_subtitle, error);
    for (bool is_past = false;
         ok && !is_past && (ok = lf_demuxer_read(demuxer, packet, error)) && !demuxer->ended;) {
        is_past = packet->stream_index == demuxer->video->index &&
                  lf_demuxer_time(demuxer, packet) > start + subtitle_seconds;
        ok = !is_early_subtitle(packets, packet) ||
             hold(packets, &packets->early_subtitles, packet, error);
        av_packet_unref(packet);
    }
    av_packet_free(&packet);
    demuxer->damage = damage;
    return ok;
}

double lf_reach_for_sound(const lf_other_packets *packets, double seconds)
{
    double back = 0;
    lf_error ignored;
    while (packets->demuxer && back < fmin(seconds, sound_seconds) &&
           lf_demuxer_seek(packets->demuxer, seconds - back, &ignored) &&
           !lf_demuxer_has_sound_from(packets->demuxer, seconds))
        back = back * 4 + 1;
    return back;
}

bool lf_other_packets_add(lf_other_packets *packets, AVPacket *packet, lf_error *error)
{
    return !packets->demuxer || is_early_subtitle(packets, packet) ||
           hold(packets, &packets->held, packet, error);
}

AVPacket *lf_other_packets_next(lf_other_packets *packets, double until, bool is_final)
{
    AVPacket *early = lf_release_packet(&packets->early_subtitles, INFINITY, true);
    return early ? early : lf_release_packet(&packets->held, until, is_final);
}

bool lf_other_packets_expected(const lf_other_packets *packets, double until)
{
    const lf_demuxer *demuxer = packets->demuxer;
    return demuxer && !demuxer->ended && !demuxer->input.is_live &&
           demuxer->input.container->nb_streams > 1 &&
           (demuxer->read_until < until + subtitle_seconds ||
            !lf_demuxer_has_sound_until(demuxer, until));
}
