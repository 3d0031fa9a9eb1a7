#include "media/source.h"

#include "core/clock.h"
#include "core/memory.h"
#include "media/compat.h"
#include "media/conform.h"
#include "media/decoder.h"
#include "media/streams.h"
#include "media/upright.h"

#include <libavutil/avstring.h>
#include <libavutil/fifo.h>
#include <libavutil/time.h>

// Packets wait until the video has reached their time, so that they can be cut where it ends.
enum { MAX_HELD_PACKETS = 4096 };
static const double interleaving_seconds = 5;

struct lf_source {
    lf_source_options options;
    lf_source_info info;
    lf_input input;
    AVStream *stream;
    lf_frame_pool *decoder_pool, *converted_pool;
    AVCodecContext *decoder;
    lf_upright upright;
    lf_conformer conformer;
    AVPacket *packet;
    AVFifo *held;
    AVFrame *next_frame, *first_properties;
    AVFrame *upcoming; // after `next_frame`, and not yet conformed
    bool upcoming_moved;
    int64_t last_pts, last_duration; // of the last decoded frame
    int64_t frames;                  // handed out since the last seek
    double from, shown_until, read_until;
    bool began, decoder_ended, video_ended, input_ended, damaged, warned;
    _Atomic double progress;
};

void lf_item_free(void *item)
{
    av_frame_free(&((lf_item *)item)->frame);
    av_packet_free(&((lf_item *)item)->packet);
}

static double packet_time(const lf_source *self, const AVPacket *packet)
{
    const int64_t stamp = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    const AVRational time_base = self->input.container->streams[packet->stream_index]->time_base;
    return stamp == AV_NOPTS_VALUE
               ? 0
               : (double)stamp * av_q2d(time_base) - (double)self->info.origin / AV_TIME_BASE;
}

static bool hold_packet(lf_source *self, lf_error *error)
{
    AVPacket *packet = av_packet_clone(self->packet);
    if (packet && av_fifo_write(self->held, &packet, 1) >= 0)
        return true;
    av_packet_free(&packet);
    return lf_fail_memory(error);
}

static bool end_input(lf_source *self, int status, lf_error *error)
{
    self->input_ended = true;
    const bool cut_off =
        status == AVERROR_INVALIDDATA || (status == AVERROR(EIO) && !self->input.is_network);
    if (status != AVERROR_EOF && status != AVERROR_EXIT && (!cut_off || self->info.is_live)) {
        lf_input_explain(&self->input, status, error);
        return false;
    }
    const bool trusted =
        self->input.container->duration_estimation_method == AVFMT_DURATION_FROM_STREAM;
    self->damaged |= cut_off || (status == AVERROR_EOF && trusted && self->frames > 0 &&
                                 self->read_until < self->info.duration - 0.5);
    avcodec_send_packet(self->decoder, NULL);
    return true;
}

static void send_video(lf_source *self, const AVPacket *packet)
{
    const bool lacks_keyframe =
        !self->began && !(packet->flags & AV_PKT_FLAG_KEY) && !self->info.is_live;
    const bool refused = avcodec_send_packet(self->decoder, packet) < 0;
    self->damaged |= lacks_keyframe || refused || (packet->flags & AV_PKT_FLAG_CORRUPT);
    self->began = true;
}

static bool read_packet(lf_source *self, lf_error *error)
{
    AVPacket *packet = self->packet;
    const int status = lf_input_read(&self->input, packet);
    if (status < 0)
        return end_input(self, status, error);
    const AVStream *stream = self->input.container->streams[packet->stream_index];
    if (stream->codecpar->codec_type != AVMEDIA_TYPE_SUBTITLE || !self->video_ended)
        self->read_until =
            fmax(self->read_until,
                 packet_time(self, packet) + (double)packet->duration * av_q2d(stream->time_base));
    bool ok = true;
    if (stream != self->stream)
        ok = !self->options.want_packets || hold_packet(self, error);
    else if (!self->video_ended && packet->size > 0)
        send_video(self, packet);
    av_packet_unref(packet);
    return ok;
}

// Cameras stamp their frames by the steady clock, and screens by the calendar's.
static void set_origin(lf_source *self, int64_t origin)
{
    const double now = lf_now_ms(), steady = (double)origin / 1000;
    const double calendar = now - ((double)av_gettime() / 1000 - steady), plausible_ms = 10000;
    self->info.origin = origin;
    if (self->info.is_live && !self->input.is_network)
        self->info.captured_ms = fabs(now - steady) < plausible_ms     ? steady
                                 : fabs(now - calendar) < plausible_ms ? calendar
                                                                       : NAN;
}

static void stamp(lf_source *self, AVFrame *frame)
{
    const AVRational time_base = self->info.time_base;
    int64_t pts = frame->best_effort_timestamp;
    if (self->info.origin == AV_NOPTS_VALUE)
        set_origin(self, pts == AV_NOPTS_VALUE ? 0 : av_rescale_q(pts, time_base, AV_TIME_BASE_Q));
    const bool first = self->last_pts == AV_NOPTS_VALUE;
    if (pts != AV_NOPTS_VALUE)
        pts -= av_rescale_q(self->info.origin, AV_TIME_BASE_Q, time_base);
    if (pts == AV_NOPTS_VALUE || (!first && pts < self->last_pts))
        pts = first ? 0 : self->last_pts + self->last_duration;
    else if (!first && pts == self->last_pts)
        pts++;
    // Headers that claim a thousand frames a second give durations to match.
    const int64_t shortest = av_rescale_q(1, (AVRational){1, 1000}, time_base);
    if (LF_FRAME_DURATION(frame) <= shortest)
        LF_FRAME_DURATION(frame) =
            FFMAX(first ? av_rescale_q(1, av_inv_q(self->info.frame_rate), time_base)
                        : pts - self->last_pts,
                  1);
    self->last_pts = frame->pts = pts;
    self->last_duration = LF_FRAME_DURATION(frame);
    frame->sample_aspect_ratio =
        av_guess_sample_aspect_ratio(self->input.container, self->stream, frame);
}

// Gives the upright stage its next frame, or tells it the end.
static bool decode(lf_source *self, lf_error *error)
{
    AVFrame *frame = av_frame_alloc();
    bool ok = frame || lf_fail_memory(error);
    for (int failures = 0; ok;) {
        const int status = avcodec_receive_frame(self->decoder, frame);
        if (status >= 0) {
            self->damaged |= frame->decode_error_flags || (frame->flags & AV_FRAME_FLAG_CORRUPT);
            if (!lf_check_frame_size(frame->width, frame->height, lf_input_name(&self->input),
                                     error))
                break;
            stamp(self, frame);
            return lf_upright_send(&self->upright, frame, error);
        }
        self->damaged |= status != AVERROR(EAGAIN) && status != AVERROR_EOF;
        if (status == AVERROR_EOF || (self->input_ended && ++failures > 64)) {
            av_frame_free(&frame);
            self->decoder_ended = true;
            return lf_upright_send(&self->upright, NULL, error);
        }
        if (!self->input_ended && (status == AVERROR(EAGAIN) || ++failures % 64 == 0))
            ok = read_packet(self, error);
    }
    av_frame_free(&frame);
    return false;
}

static void note_progress(lf_source *self)
{
    const lf_source_options *options = &self->options;
    const double end = options->duration > 0 ? options->start + options->duration : INFINITY;
    const double length =
        fmin(self->info.duration > 0 ? self->info.duration : INFINITY, end) - options->start;
    double share =
        isfinite(length) && length > 0 ? (self->shown_until - options->start) / length : -1;
    AVIOContext *io = self->input.container->pb;
    if (share < 0 && self->info.can_seek && io && avio_size(io) > 0)
        share = (double)avio_tell(io) / (double)avio_size(io);
    if (options->max_frames)
        share = fmax(share, (double)self->frames / (double)options->max_frames);
    self->progress = fmin(share, 1);
}

// Sets `upcoming`, unless the video has ended.
static bool look_ahead(lf_source *self, lf_error *error)
{
    while (!self->upcoming) {
        if (!lf_upright_receive(&self->upright, &self->upcoming, &self->upcoming_moved, error))
            return false;
        if (!self->upcoming && self->decoder_ended)
            break;
        if (!self->upcoming && !decode(self, error))
            return false;
    }
    return true;
}

// Sets `next_frame`, or `video_ended`.
static bool advance(lf_source *self, lf_error *error)
{
    const lf_source_options *options = &self->options;
    const double tick = av_q2d(self->info.time_base), tolerance = 1e-6;
    const double end = options->duration > 0 ? options->start + options->duration : INFINITY;
    while (!options->max_frames || self->frames < options->max_frames) {
        if (!look_ahead(self, error))
            return false;
        AVFrame *frame = self->upcoming;
        const bool moved = self->upcoming_moved;
        self->upcoming = NULL;
        if (!frame)
            break;
        const double time = (double)frame->pts * tick;
        if (time >= end - tolerance || (self->from > 0 && time < self->from - tolerance)) {
            av_frame_free(&frame);
            if (time >= end - tolerance)
                break;
            continue;
        }
        self->frames++;
        frame->time_base = self->info.time_base;
        self->next_frame = frame;
        if (options->exact_durations && !self->input.is_live && !look_ahead(self, error))
            return false;
        if (self->upcoming)
            LF_FRAME_DURATION(frame) = self->upcoming->pts - frame->pts;
        self->shown_until = fmin(time + (double)LF_FRAME_DURATION(frame) * tick, end);
        note_progress(self);
        return lf_conform(&self->conformer, &self->next_frame,
                          !moved && lf_decoder_is_direct(self->decoder, frame->format), error);
    }
    self->video_ended = true;
    // Sound that outlasts the last picture belongs to the input, unless only a part was asked for.
    if (self->decoder_ended && self->input_ended &&
        (!options->max_frames || self->frames < options->max_frames))
        self->shown_until = end;
    return true;
}

static bool take_packet(lf_source *self, lf_item *item)
{
    AVPacket *packet = NULL;
    while (av_fifo_peek(self->held, &packet, 1, 0) >= 0) {
        const bool due = packet_time(self, packet) < self->shown_until;
        if (!due && !self->video_ended && av_fifo_can_read(self->held) < MAX_HELD_PACKETS)
            return false;
        av_fifo_drain2(self->held, 1);
        if (due || !self->video_ended) {
            item->packet = packet;
            return true;
        }
        av_packet_free(&packet);
    }
    return false;
}

bool lf_source_read(lf_source *source, lf_item *item, lf_error *error)
{
    *item = (lf_item){0};
    while (!source->next_frame && !take_packet(source, item)) {
        if (!source->video_ended) {
            if (!advance(source, error))
                return false;
        } else if (source->options.want_packets && !source->input_ended && !source->info.is_live &&
                   source->input.container->nb_streams > 1 &&
                   source->read_until < source->shown_until + interleaving_seconds) {
            if (!read_packet(source, error))
                return false;
        } else {
            if (source->damaged && !source->warned)
                lf_warn(source->options.notifier,
                        "%s is damaged or cut short; all that could be decoded was used",
                        lf_input_name(&source->input));
            source->warned |= source->damaged;
            return true;
        }
    }
    FFSWAP(AVFrame *, item->frame, source->next_frame);
    return true;
}

static void drop_pending(lf_source *self)
{
    AVPacket *packet = NULL;
    while (self->held && av_fifo_read(self->held, &packet, 1) >= 0)
        av_packet_free(&packet);
    av_frame_free(&self->next_frame);
    av_frame_free(&self->upcoming);
    lf_upright_reset(&self->upright);
}

// Moves the container to a keyframe at or before that time, or else to its very beginning.
static int rewind_to(lf_source *self, double seconds)
{
    AVFormatContext *container = self->input.container;
    const int64_t origin = self->info.origin == AV_NOPTS_VALUE ? 0 : self->info.origin;
    const bool stamped = !(container->iformat->flags & AVFMT_NOTIMESTAMPS);
    // Transport streams land on any packet, keyframe or not.
    const double early =
        container->iformat->flags & AVFMT_TS_DISCONT ? 2 * interleaving_seconds : 0;
    if (stamped && seconds > early) {
        const int64_t target = av_rescale_q(origin + llrint((seconds - early) * AV_TIME_BASE),
                                            AV_TIME_BASE_Q, self->info.time_base);
        if (avformat_seek_file(container, self->stream->index, INT64_MIN, target, target, 0) >= 0)
            return 0;
    }
    if (self->last_pts == AV_NOPTS_VALUE && self->frames == 0 && !self->input_ended)
        return 0;
    if (!stamped || early > 0)
        return av_seek_frame(container, -1, 0, AVSEEK_FLAG_BYTE);
    return avformat_seek_file(container, -1, INT64_MIN, origin, INT64_MAX, 0);
}

static bool restart(lf_source *self, double seconds, double back, lf_error *error)
{
    const int status = rewind_to(self, seconds - back);
    if (status < 0)
        return lf_fail_av(error, status, "cannot seek in %s", lf_input_name(&self->input));
    drop_pending(self);
    avcodec_flush_buffers(self->decoder);
    self->last_pts = AV_NOPTS_VALUE;
    self->frames = 0;
    self->from = seconds;
    self->read_until = self->shown_until = 0;
    self->decoder_ended = self->video_ended = self->input_ended = false;
    return true;
}

bool lf_source_seek(lf_source *source, double seconds, lf_error *error)
{
    // An index may go by decoding order, and so name a keyframe that is shown too late. Seeking
    // also starts decoders without their references, which is no damage in the file.
    const bool damaged = source->damaged;
    bool ok = true;
    for (double back = 0; ok; back = back * 4 + 1) {
        ok = restart(source, seconds, back, error) && decode(source, error);
        const double landed = (double)source->last_pts * av_q2d(source->info.time_base);
        if (back >= seconds || (source->last_pts != AV_NOPTS_VALUE && landed <= seconds))
            break;
    }
    ok = ok && advance(source, error);
    source->damaged = seconds > 0 ? damaged : source->damaged;
    return ok;
}

static void describe_container(lf_source *self)
{
    AVFormatContext *container = self->input.container;
    AVRational rate = av_guess_frame_rate(container, self->stream, NULL);
    if (rate.num <= 0 || av_q2d(rate) > 500)
        rate = self->stream->avg_frame_rate;
    if (rate.num <= 0 || av_q2d(rate) > 500)
        rate = (AVRational){30, 1};
    const bool numbered = !(container->iformat->flags & AVFMT_NOFILE) ||
                          container->duration > av_rescale_q(1, av_inv_q(rate), AV_TIME_BASE_Q);
    const bool piped_image = av_stristr(container->iformat->name, "_pipe") && self->input.pipe < 0;
    self->info = (lf_source_info){
        .time_base = self->stream->time_base,
        .frame_rate = rate,
        .duration = container->duration > 0 ? (double)container->duration / AV_TIME_BASE : 0,
        .is_live = self->input.is_live,
        .is_camera = self->input.is_camera,
        .is_still = piped_image || (strcmp(container->iformat->name, "image2") == 0 && !numbered),
        .can_seek = container->pb ? container->pb->seekable != 0
                                  : strcmp(container->iformat->name, "image2") == 0,
        .captured_ms = NAN,
        .container = container,
        .stream = self->stream->index,
        .origin = self->input.is_live ? AV_NOPTS_VALUE : container->start_time,
    };
    self->info.has_sound = self->info.can_seek && !self->input.is_network &&
                           lf_choose_sound(container, self->stream) != NULL;
}

static bool start(lf_source *self, lf_error *error)
{
    const lf_source_options *options = &self->options;
    if (!lf_input_open(&self->input, &options->input, options->cancel, error) ||
        !(self->stream = lf_choose_video(&self->input, options->stream, error)))
        return false;
    describe_container(self);
    if (self->info.is_live)
        FFSWAP(int64_t, self->info.live_frame_limit, self->options.max_frames);
    self->decoder_pool = lf_frame_pool_create(options->allocator, error);
    self->converted_pool = lf_frame_pool_create(options->allocator, error);
    self->packet = av_packet_alloc();
    self->first_properties = av_frame_alloc();
    self->held = av_fifo_alloc2(64, sizeof(AVPacket *), AV_FIFO_FLAG_AUTO_GROW);
    if (!self->decoder_pool || !self->converted_pool || !self->packet || !self->held ||
        !self->first_properties)
        return lf_fail_memory(error);
    self->decoder =
        lf_decoder_open(self->stream, self->decoder_pool, self->info.is_live || self->info.is_still,
                        lf_input_name(&self->input), error);
    if (!self->decoder)
        return false;
    self->upright.options =
        (lf_upright_options){.stream_matrix = lf_stream_display_matrix(self->stream),
                             .time_base = self->info.time_base,
                             .deinterlace = options->deinterlace};
    self->conformer.options = (lf_conform_options){.pool = self->converted_pool,
                                                   .pool_only = options->allocator.allocate != NULL,
                                                   .want_chroma = options->want_chroma,
                                                   .rgb_matrix = options->rgb_matrix};
    self->last_pts = AV_NOPTS_VALUE;
    self->from = options->start;
    const bool seeks =
        options->start > 0 && self->info.can_seek && self->info.origin != AV_NOPTS_VALUE;
    if (!(seeks ? lf_source_seek(self, options->start, error) : advance(self, error)))
        return false;
    const AVFrame *first = self->next_frame;
    if (!first && options->start > 0)
        return lf_fail(error, "%s has no frame in the part from %g s on",
                       lf_input_name(&self->input), options->start);
    if (!first) {
        lf_input_explain(&self->input, AVERROR_INVALIDDATA, error);
        return false;
    }
    self->info.format = lf_format_of(first);
    self->info.first = self->first_properties;
    self->first_properties->format = first->format;
    self->first_properties->width = first->width;
    self->first_properties->height = first->height;
    return av_frame_copy_props(self->first_properties, first) >= 0 || lf_fail_memory(error);
}

lf_source *lf_source_open(const lf_source_options *options, lf_error *error)
{
    lf_source *source = lf_alloc(1, sizeof *source, error);
    if (!source)
        return NULL;
    source->options = *options;
    if (!start(source, error))
        lf_source_close(&source);
    return source;
}

void lf_source_close(lf_source **source)
{
    lf_source *self = *source;
    if (!self)
        return;
    drop_pending(self);
    av_frame_free(&self->first_properties);
    avcodec_free_context(&self->decoder);
    lf_conformer_free(&self->conformer);
    av_fifo_freep2(&self->held);
    av_packet_free(&self->packet);
    lf_frame_pool_destroy(&self->decoder_pool);
    lf_frame_pool_destroy(&self->converted_pool);
    lf_input_close(&self->input);
    free(self);
    *source = NULL;
}

const lf_source_info *lf_source_describe(const lf_source *source)
{
    return &source->info;
}

void lf_source_stop(lf_source *source)
{
    source->input.stopped = true;
}

double lf_source_progress(const lf_source *source)
{
    return source->progress;
}
