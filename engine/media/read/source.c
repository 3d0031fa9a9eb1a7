#include "media/read/source.h"

#include "core/clock.h"
#include "media/camera/camera.h"
#include "media/compat.h"
#include "media/read/conform.h"
#include "media/read/decoder.h"
#include "media/read/demuxer.h"
#include "media/read/packets.h"

#include <libavutil/avstring.h>

// People type times with three decimals. A frame that ends within a millisecond after a typed time
// therefore counts as having ended at it.
static const double typed_tolerance = 1e-3;

struct lf_source {
    lf_source_options options;
    lf_source_info info;
    lf_demuxer demuxer;
    lf_frame_pool *decoder_pool, *converted_pool;
    lf_decoder decoder;
    lf_upright upright;
    lf_conformer conformer;
    AVPacket *packet;
    lf_other_packets others;
    AVFrame *next_frame, *first_properties;
    AVFrame *upcoming; // after `next_frame`, and not yet conformed
    bool upcoming_moved;
    bool looks_ahead; // to learn how long a frame lasts
    int64_t frames;   // handed out since the last seek
    double from, shown_until;
    bool decoder_ended, video_ended, warned, warned_of_size;
    _Atomic double progress;
};

void lf_item_free(void *item)
{
    av_frame_free(&((lf_item *)item)->frame);
    av_packet_free(&((lf_item *)item)->packet);
}

static const char *name_of(const lf_source *self)
{
    return lf_input_name(&self->demuxer.input);
}

static double part_end(const lf_source *self)
{
    return lf_part_end(&self->options);
}

static bool read_packet(lf_source *self, lf_error *error)
{
    lf_demuxer *demuxer = &self->demuxer;
    AVPacket *packet = self->packet;
    bool ok = lf_demuxer_read(demuxer, packet, error);
    if (ok && demuxer->ended)
        return lf_decoder_send(&self->decoder, NULL, error);
    const bool is_video = packet->stream_index == demuxer->video->index;
    if (ok && is_video && packet->size > 0 && !self->video_ended)
        ok = lf_decoder_send(&self->decoder, packet, error);
    else if (ok && !is_video && packet->size > 0)
        ok = lf_other_packets_add(&self->others, packet, error);
    av_packet_unref(packet);
    return ok;
}

// Gives the upright stage its next frame, or tells it the end.
static bool decode(lf_source *self, lf_error *error)
{
    const double deadline_ms = lf_now_ms() + 1000.0 * LF_STALL_SECONDS;
    const lf_demuxer *demuxer = &self->demuxer;
    AVFrame *frame = av_frame_alloc();
    bool ok = frame || lf_fail_memory(error);
    for (int failures = 0; ok;) {
        const int status = lf_decoder_receive(&self->decoder, frame, error);
        if (status >= 0)
            return lf_upright_send(&self->upright, frame, error);
        if (status == AVERROR_EOF || (demuxer->ended && ++failures > 64)) {
            av_frame_free(&frame);
            self->decoder_ended = true;
            return lf_upright_send(&self->upright, NULL, error);
        }
        ok = status != AVERROR_EXIT &&
             (!demuxer->input.is_camera || lf_now_ms() < deadline_ms ||
              lf_fail(error, "%s timed out: it sent no usable picture for %d seconds",
                      name_of(self), LF_STALL_SECONDS));
        if (ok && !demuxer->ended && (status == AVERROR(EAGAIN) || ++failures % 64 == 0))
            ok = read_packet(self, error);
    }
    av_frame_free(&frame);
    return false;
}

// Infinite if there is no telling.
static double part_length(const lf_source *self)
{
    return fmin(self->info.duration > 0 ? self->info.duration : INFINITY, part_end(self)) -
           self->options.start;
}

static void note_progress(lf_source *self)
{
    const lf_source_options *options = &self->options;
    const double length = part_length(self);
    double share =
        isfinite(length) && length > 0 ? (self->shown_until - options->start) / length : -1;
    AVIOContext *io = self->demuxer.input.container->pb;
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

// A frame lasts until the next one, whatever it says itself, and the last until the video's end.
static bool find_duration(lf_source *self, AVFrame *frame, lf_error *error)
{
    if (!self->looks_ahead)
        return true;
    if (!look_ahead(self, error))
        return false;
    if (self->upcoming)
        LF_FRAME_DURATION(frame) = FFMAX(self->upcoming->pts - frame->pts, 1);
    else if (!lf_input_is_cancelled(&self->demuxer.input))
        LF_FRAME_DURATION(frame) =
            lf_demuxer_last_duration(&self->demuxer, frame->pts, LF_FRAME_DURATION(frame));
    return true;
}

static bool hand_out(lf_source *self, bool moved, lf_error *error)
{
    AVFrame *frame = self->next_frame;
    const AVFrame *prototype = self->conformer.prototype;
    const double tick = av_q2d(self->info.time_base), time = (double)frame->pts * tick;
    self->frames++;
    frame->time_base = self->info.time_base;
    self->shown_until = fmin(time + (double)LF_FRAME_DURATION(frame) * tick, part_end(self));
    LF_FRAME_DURATION(frame) = FFMAX(llrint(ceil((self->shown_until - time) / tick - 0.01)), 1);
    note_progress(self);
    if (prototype && self->options.strictness == LF_READ_EVERYTHING &&
        (frame->width > prototype->width || frame->height > prototype->height))
        return lf_fail(
            error,
            "%s grows from %dx%d to %dx%d at %.2f s, and would be read with less detail; "
            "split it there",
            name_of(self), prototype->width, prototype->height, frame->width, frame->height, time);
    if (prototype && !self->warned_of_size &&
        (frame->width != prototype->width || frame->height != prototype->height)) {
        lf_warn(self->options.notifier,
                "%s changes to %dx%d at %.2f s, and is fitted into its first %dx%d", name_of(self),
                frame->width, frame->height, time, prototype->width, prototype->height);
        self->warned_of_size = true;
    }
    return lf_conform(&self->conformer, &self->next_frame,
                      !moved && lf_decoder_is_direct(&self->decoder, frame->format), error);
}

// Sets `next_frame`, or `video_ended`. A part begins with the frame that is then on screen.
static bool advance(lf_source *self, lf_error *error)
{
    const lf_source_options *options = &self->options;
    const double tick = av_q2d(self->info.time_base);
    while (!options->max_frames || self->frames < options->max_frames) {
        if (!look_ahead(self, error))
            return false;
        if (!self->upcoming || lf_is_past_part(part_end(self), (double)self->upcoming->pts * tick))
            break;
        const bool moved = self->upcoming_moved;
        FFSWAP(AVFrame *, self->next_frame, self->upcoming);
        const AVFrame *frame = self->next_frame;
        if (!find_duration(self, self->next_frame, error))
            return false;
        if (self->from == 0 || (double)frame->pts * tick >= self->from - typed_tolerance ||
            (double)(frame->pts + LF_FRAME_DURATION(frame)) * tick > self->from + typed_tolerance)
            return hand_out(self, moved, error);
        av_frame_free(&self->next_frame);
    }
    self->video_ended = true;
    // Sound that outlasts the last picture belongs to the input, unless only a part was asked for.
    if (self->decoder_ended && !self->upcoming &&
        (!options->max_frames || self->frames < options->max_frames))
        self->shown_until = part_end(self);
    return true;
}

static bool report_losses(lf_source *self, lf_error *error)
{
    const lf_demuxer *demuxer = &self->demuxer;
    const lf_damage *damage = &demuxer->damage;
    if (self->warned)
        return true;
    char more[64] = "";
    if (damage->places > 1)
        snprintf(more, sizeof more, " and in %d more place%s up to %.2f s", damage->places - 1,
                 damage->places > 2 ? "s" : "", damage->last);
    // Reading ahead may have met damage after the wanted part.
    if (damage->places && damage->first <= self->shown_until &&
        self->options.strictness != LF_READ_WHAT_DECODES && !lf_input_is_cancelled(&demuxer->input))
        return lf_fail(error, "%s is damaged or cut short at %.2f s%s, and cannot be read whole",
                       name_of(self), damage->first, more);
    if (damage->places)
        lf_warn(self->options.notifier,
                "%s is damaged or cut short at %.2f s%s; all that could be decoded was used",
                name_of(self), damage->first, more);
    const bool is_joined = demuxer->joiner.first_join != AV_NOPTS_VALUE;
    if (is_joined)
        lf_warn(self->options.notifier, "the clock of %s jumps at %.2f s; its pieces were joined",
                name_of(self),
                (double)(demuxer->joiner.first_join - demuxer->origin) / AV_TIME_BASE);
    self->warned = damage->places || is_joined;
    return true;
}

bool lf_source_read(lf_source *source, lf_item *item, lf_error *error)
{
    *item = (lf_item){0};
    while (!source->next_frame &&
           !(item->packet = lf_other_packets_next(&source->others, source->shown_until,
                                                  source->video_ended))) {
        if (source->video_ended && !lf_other_packets_expected(&source->others, source->shown_until))
            return report_losses(source, error);
        if (!(source->video_ended ? read_packet : advance)(source, error))
            return false;
    }
    FFSWAP(AVFrame *, item->frame, source->next_frame);
    return true;
}

static void drop_pending(lf_source *self)
{
    lf_other_packets_drop(&self->others);
    av_frame_free(&self->next_frame);
    av_frame_free(&self->upcoming);
    lf_upright_reset(&self->upright);
}

static bool restart(lf_source *self, double seconds, double back, lf_error *error)
{
    drop_pending(self);
    lf_decoder_flush(&self->decoder);
    self->frames = 0;
    self->from = seconds;
    self->shown_until = 0;
    self->decoder_ended = self->video_ended = false;
    return lf_demuxer_seek(&self->demuxer, seconds - back, error);
}

bool lf_source_seek(lf_source *source, double seconds, lf_error *error)
{
    // An index may go by decoding order, and so name a keyframe that is shown too late. Seeking
    // also starts decoders without their references, which is no damage in the file.
    const lf_damage damage = source->demuxer.damage;
    bool ok = true;
    for (double back = lf_reach_for_sound(&source->others, seconds); ok; back = back * 4 + 1) {
        ok = restart(source, seconds, back, error) && decode(source, error);
        const int64_t landed = source->decoder.last_pts;
        if (back >= seconds || (landed != AV_NOPTS_VALUE &&
                                (double)landed * av_q2d(source->info.time_base) <= seconds))
            break;
    }
    // What was read ahead up to the file's end will not be read again.
    if (seconds > 0 && !source->demuxer.ended)
        source->demuxer.damage = damage;
    ok = ok && advance(source, error);
    if (seconds > 0 && source->demuxer.damage.last < seconds && ok && source->next_frame)
        source->demuxer.damage = damage;
    return ok;
}

static void describe_container(lf_source *self)
{
    const lf_input *input = &self->demuxer.input;
    AVFormatContext *container = input->container;
    AVStream *video = self->demuxer.video;
    const char *name = container->iformat->name;
    AVRational rate = av_guess_frame_rate(container, video, NULL);
    if (rate.num <= 0 || av_q2d(rate) > 500)
        rate = video->avg_frame_rate;
    if (rate.num <= 0 || av_q2d(rate) > 500)
        rate = (AVRational){30, 1};
    const bool numbered = !(container->iformat->flags & AVFMT_NOFILE) ||
                          container->duration > av_rescale_q(1, av_inv_q(rate), AV_TIME_BASE_Q);
    const bool is_pictures = av_stristr(name, "_pipe") != NULL;
    self->info = (lf_source_info){
        .time_base = video->time_base,
        .frame_rate = rate,
        .duration = container->duration > 0 ? (double)container->duration / AV_TIME_BASE : 0,
        .is_live = input->is_live,
        .is_camera = input->is_camera,
        .is_captured = input->is_live && !input->is_network,
        .is_still = (is_pictures && input->pipe < 0) || (strcmp(name, "image2") == 0 && !numbered),
        .can_seek = container->pb ? container->pb->seekable != 0 : strcmp(name, "image2") == 0,
        .captured_ms = NAN,
        .container = container,
        .stream = video->index,
    };
    self->info.is_local_file = self->info.can_seek && !input->is_network;
    self->info.has_sound = self->info.is_local_file && lf_choose_sound(container, video) != NULL;
    // Formats that count frames have no pauses, and a pipe of them need not wait for the next.
    self->looks_ahead = !input->is_live && !is_pictures &&
                        !av_match_name(name, "yuv4mpegpipe,rawvideo") &&
                        !(container->iformat->flags & AVFMT_NOTIMESTAMPS) &&
                        (self->info.can_seek || !self->options.is_watched);
}

static bool open_stages(lf_source *self, lf_error *error)
{
    const lf_source_options *options = &self->options;
    self->decoder_pool = lf_frame_pool_create(options->allocator, error);
    self->converted_pool = lf_frame_pool_create(options->allocator, error);
    self->packet = av_packet_alloc();
    if (!self->decoder_pool || !self->converted_pool || !self->packet)
        return lf_fail_memory(error);
    self->upright.options = (lf_upright_options){
        .name = name_of(self),
        .crop = lf_stream_crop(self->demuxer.video),
        .stream_matrix = lf_stream_side_data(self->demuxer.video, AV_PKT_DATA_DISPLAYMATRIX, NULL),
        .time_base = self->info.time_base,
        .deinterlace = options->deinterlace};
    self->conformer.options = (lf_conform_options){.pool = self->converted_pool,
                                                   .pool_only = options->allocator.allocate != NULL,
                                                   .want_chroma = options->want_chroma,
                                                   .rgb_matrix = options->rgb_matrix};
    const lf_decoder_options decoding = {.demuxer = &self->demuxer,
                                         .pool = self->decoder_pool,
                                         .frame_rate = self->info.frame_rate,
                                         .low_delay = self->info.is_live || self->info.is_still,
                                         .is_strict = options->strictness != LF_READ_WHAT_DECODES,
                                         .threads = options->threads,
                                         .most_pixels = options->most_pixels,
                                         .hwaccel = options->hwaccel,
                                         .notifier = options->notifier};
    return lf_decoder_open(&self->decoder, &decoding, error);
}

static bool fail_without_frame(const lf_source *self, lf_error *error)
{
    const bool is_cancelled = lf_input_is_cancelled(&self->demuxer.input);
    if (self->upcoming && !is_cancelled)
        return lf_fail(error, "%s has no frame in the part from %g to %g s; the %s is at %.2f s",
                       name_of(self), self->options.start, part_end(self),
                       self->options.start > 0 ? "next" : "first",
                       (double)self->upcoming->pts * av_q2d(self->info.time_base));
    if (self->options.start > 0 && !is_cancelled)
        return lf_fail(error, "%s has no frame in the part from %g s on", name_of(self),
                       self->options.start);
    lf_input_explain(&self->demuxer.input, AVERROR_INVALIDDATA, error);
    return false;
}

static bool start(lf_source *self, lf_error *error)
{
    const lf_source_options *options = &self->options;
    const lf_demuxer *demuxer = &self->demuxer;
    if (!lf_demuxer_open(&self->demuxer, &options->input, options->stream, options->cancel, error))
        return false;
    if (options->strictness == LF_READ_EVERYTHING && !options->stream &&
        !lf_check_only_video(&demuxer->input, error))
        return false;
    lf_input_warn(&demuxer->input, options->notifier);
    describe_container(self);
    if (self->info.is_live)
        FFSWAP(int64_t, self->info.live_frame_limit, self->options.max_frames);
    self->from = options->start;
    const bool seeks =
        options->start > 0 && self->info.can_seek && demuxer->origin != AV_NOPTS_VALUE;
    if (!open_stages(self, error) ||
        !(seeks ? lf_collect_early_subtitles(&self->others, options->start, error) &&
                      lf_source_seek(self, options->start, error)
                : advance(self, error)))
        return false;
    if (!self->next_frame)
        return fail_without_frame(self, error);
    self->info.origin = demuxer->origin;
    self->info.gif_repeats = self->decoder.header.gif_repeats;
    if (self->info.is_captured)
        self->info.captured_ms = lf_capture_time(demuxer->origin);
    self->info.is_on_device = lf_frame_device_pixels(self->next_frame) != NULL;
    self->info.format = lf_format_of(self->next_frame);
    self->info.first = self->first_properties = lf_frame_without_data(self->next_frame, error);
    return self->info.first != NULL;
}

lf_source *lf_source_open(const lf_source_options *options, lf_error *error)
{
    lf_source *source = lf_alloc(1, sizeof *source, error);
    if (!source)
        return NULL;
    source->options = *options;
    source->others =
        lf_other_packets_of(options->want_packets ? &source->demuxer : NULL, part_end(source));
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
    lf_other_packets_free(&self->others);
    av_frame_free(&self->first_properties);
    lf_decoder_close(&self->decoder);
    lf_conformer_free(&self->conformer);
    av_packet_free(&self->packet);
    lf_frame_pool_destroy(&self->decoder_pool);
    lf_frame_pool_destroy(&self->converted_pool);
    lf_demuxer_close(&self->demuxer);
    free(self);
    *source = NULL;
}

const lf_source_info *lf_source_describe(const lf_source *source)
{
    return &source->info;
}

const char *lf_source_decoder(const lf_source *source)
{
    return source->decoder.hwaccel ? lf_hwaccel_describe(source->decoder.hwaccel) : "software";
}

int lf_source_count_engines(const lf_source *source)
{
    return source->decoder.hwaccel ? lf_hwaccel_count_engines(source->decoder.hwaccel) : 0;
}

int64_t lf_source_expected_frames(const lf_source *source)
{
    const int64_t limit = source->options.max_frames;
    const double frames = fmin(part_length(source) * av_q2d(source->info.frame_rate),
                               limit ? (double)limit : INFINITY);
    return frames > 0 && frames < INT_MAX ? llrint(frames) : 0;
}

bool lf_source_is_damaged(const lf_source *source)
{
    return source->demuxer.damage.places > 0;
}

void lf_source_stop(lf_source *source)
{
    source->demuxer.input.stopped = true;
}

double lf_source_progress(const lf_source *source)
{
    return source->progress;
}
