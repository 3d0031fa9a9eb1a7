#include "media/write/splicer.h"

#include "media/compat.h"
#include "media/read/conform.h"
#include "media/read/packets.h"
#include "media/read/rereader.h"

#include <libavutil/avstring.h>

typedef struct {
    int64_t pts, duration;
    bool is_copied;
} sent_frame;

struct lf_splicer {
    lf_splicer_options options;
    LF_LIST(sent_frame) frames;
    int written; // packets
    lf_nals units;
    AVBPrint bytes; // of the next packet

    lf_demuxer demuxer;
    lf_other_packets others;
    AVPacket *packet; // of the video, and waits for its frame; or empty
    int taken;        // of the plan's packets, whether copied or not
    bool follows_encoded;

    const char *turning; // FFmpeg's filters from an upright frame to a stored one
    lf_graph turner;
    AVFrame *prototype; // of a stored frame
    AVDictionary *settings;
    AVCodecContext *encoder; // null while frames are copied
    AVCodecParameters *encoded;
};

static const int32_t *display_matrix(const lf_splicer *self)
{
    return lf_stream_side_data(self->demuxer.video, AV_PKT_DATA_DISPLAYMATRIX, NULL);
}

// The pictures must not be reordered further than the source's, whose decoding times they take.
static bool choose_settings(lf_splicer *self, lf_error *error)
{
    const lf_copy_plan *plan = self->options.plan;
    const AVCodecParameters *source = self->demuxer.video->codecpar;
    const AVDictionary *given = self->options.encoder->settings;
    const bool is_hevc = plan->format.is_hevc;
    const int depth = plan->index.reordering, profile = source->profile & 0xff;
    const char *key = is_hevc ? "x265-params" : "x264-params";
    const AVDictionaryEntry *own = av_dict_get(given, key, NULL, 0);
    char ids[32];
    snprintf(ids, sizeof ids, "sps-id=%d", plan->new_ids[LF_NAL_SPS]);
    char *parameters = av_asprintf("%s:bframes=%d:b-pyramid=%d:open-gop=0:repeat-headers=0:%s",
                                   own       ? own->value
                                   : is_hevc ? "log-level=none"
                                             : "stitchable=1",
                                   depth ? 3 : 0,
                                   depth < 2 ? 0
                                   : is_hevc ? 1
                                             : 2,
                                   is_hevc ? "info=0" : ids);
    enum { BASELINE = 66, MAIN = 77 };
    const char *narrower = profile == BASELINE ? "baseline" : profile == MAIN ? "main" : NULL;
    const bool ok =
        parameters && av_dict_copy(&self->settings, given, 0) >= 0 &&
        av_dict_set(&self->settings, key, parameters, 0) >= 0 &&
        (is_hevc || ((!narrower || av_dict_set(&self->settings, "profile", narrower, 0) >= 0) &&
                     (source->level <= 0 ||
                      av_dict_set_int(&self->settings, "level", source->level, 0) >= 0)));
    av_free(parameters);
    return ok || lf_fail_memory(error);
}

// A tag that the source leaves open stays open, or players would guess differently for the parts.
static bool describe_stored(lf_splicer *self, const AVFrame *first, lf_error *error)
{
    const AVCodecParameters *source = self->demuxer.video->codecpar;
    AVFrame *stored = self->prototype = lf_frame_without_data(first, error);
    if (!stored)
        return false;
    stored->width = source->width;
    stored->height = source->height;
    stored->sample_aspect_ratio = source->sample_aspect_ratio;
    stored->colorspace = source->color_space;
    stored->color_range = source->color_range;
    self->turning = lf_filters_undoing(display_matrix(self));
    return !self->turning[0] ||
           lf_graph_open(&self->turner, self->turning, first, self->options.time_base, error);
}

static bool open_encoder(lf_splicer *self, lf_error *error)
{
    const lf_splicer_options *options = &self->options;
    lf_encoder_options matching = *options->encoder;
    matching.settings = self->settings;
    self->encoder = lf_encoder_open(options->kind, &matching, self->prototype, options->time_base,
                                    options->frame_rate, false, error);
    return self->encoder != NULL;
}

static bool seek_to_start(lf_splicer *self, lf_error *error)
{
    const lf_copy_plan *plan = self->options.plan;
    const double start = plan->options.start;
    return start == 0 || (lf_collect_early_subtitles(&self->others, start, error) &&
                          lf_demuxer_seek(&self->demuxer,
                                          fmin(plan->index.seek_time,
                                               start - lf_reach_for_sound(&self->others, start)),
                                          error));
}

lf_splicer *lf_splicer_open(const lf_splicer_options *options, const AVFrame *first,
                            lf_error *error)
{
    const lf_copy_plan *plan = options->plan;
    lf_splicer *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self =
        (lf_splicer){*options, .others = lf_other_packets_of(&self->demuxer, plan->index.part_end),
                     .packet = av_packet_alloc(), .encoded = avcodec_parameters_alloc()};
    av_bprint_init(&self->bytes, 0, AV_BPRINT_SIZE_UNLIMITED);
    if (!((self->packet && self->encoded) || lf_fail_memory(error)) ||
        !lf_demuxer_open(&self->demuxer, &plan->options.input, plan->index.demuxer.video->index + 1,
                         NULL, error) ||
        !seek_to_start(self, error) || !choose_settings(self, error) ||
        !describe_stored(self, first, error) || !open_encoder(self, error) ||
        (avcodec_parameters_from_context(self->encoded, self->encoder) < 0 &&
         !lf_fail_memory(error)))
        lf_splicer_close(&self);
    return self;
}

void lf_splicer_close(lf_splicer **splicer)
{
    lf_splicer *self = *splicer;
    if (!self)
        return;
    avcodec_free_context(&self->encoder);
    avcodec_parameters_free(&self->encoded);
    av_dict_free(&self->settings);
    av_frame_free(&self->prototype);
    lf_graph_close(&self->turner);
    av_packet_free(&self->packet);
    lf_other_packets_free(&self->others);
    lf_demuxer_close(&self->demuxer);
    av_bprint_finalize(&self->bytes, NULL);
    free(self->units.items);
    free(self->frames.items);
    free(self);
    *splicer = NULL;
}

// x265 cannot be told which ids to use.
static void append_encoded(const lf_splicer *self, AVBPrint *bytes, lf_nal unit)
{
    const lf_copy_plan *plan = self->options.plan;
    if (plan->format.is_hevc)
        lf_nal_append_renumbered(bytes, unit, plan->new_ids);
    else
        lf_nal_append_safe(bytes, unit, false, self->options.keeps_captions);
}

// With start codes, like the packets. The muxer converts both.
static bool make_header(const lf_splicer *self, AVBPrint *header, lf_error *error)
{
    const lf_copy_plan *plan = self->options.plan;
    lf_nals own = {0};
    const bool ok = lf_nals_of_header(&own, &(lf_nal_format){0}, self->encoded, error);
    for (lf_nal_kind kind = LF_NAL_VPS; kind <= LF_NAL_PPS; kind++) {
        for (int id = 0; id < LF_SET_IDS; id++)
            if (plan->sets[kind][id].data)
                lf_nal_append_safe(header, plan->sets[kind][id], plan->format.is_hevc, false);
        for (int i = 0; i < own.count; i++)
            if (lf_nal_kind_of(own.items[i], plan->format.is_hevc) == kind)
                append_encoded(self, header, own.items[i]);
    }
    free(own.items);
    av_bprint_chars(header, 0, AV_INPUT_BUFFER_PADDING_SIZE);
    return ok && (av_bprint_is_complete(header) || lf_fail_memory(error));
}

bool lf_splicer_describe(const lf_splicer *splicer, AVStream *stream, lf_error *error)
{
    const AVStream *source = splicer->demuxer.video;
    const int32_t *matrix = display_matrix(splicer);
    AVCodecParameters *parameters = stream->codecpar;
    AVBPrint header;
    av_bprint_init(&header, 0, AV_BPRINT_SIZE_UNLIMITED);
    bool ok = make_header(splicer, &header, error) &&
              (avcodec_parameters_copy(parameters, splicer->encoded) >= 0 || lf_fail_memory(error));
    av_freep((void *)&parameters->extradata);
    parameters->extradata_size = ok ? (int)header.len - AV_INPUT_BUFFER_PADDING_SIZE : 0;
    parameters->video_delay = splicer->options.plan->index.reordering;
    stream->sample_aspect_ratio = parameters->sample_aspect_ratio =
        source->sample_aspect_ratio.num ? source->sample_aspect_ratio
                                        : source->codecpar->sample_aspect_ratio;
    return av_bprint_finalize(&header, (char **)&parameters->extradata) >= 0 && ok &&
           (!matrix ||
            lf_stream_add_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX, matrix,
                                    9 * sizeof *matrix) ||
            lf_fail_memory(error));
}

// Writes `bytes`. A packet is decoded when the frame so many places before it is shown.
static bool write_video(lf_splicer *self, int64_t pts, bool is_key, lf_error *error)
{
    const sent_frame *frames = self->frames.items;
    const int place = self->written++ - self->options.plan->index.reordering;
    AVPacket *packet = av_packet_alloc();
    bool ok = (packet && av_bprint_is_complete(&self->bytes) &&
               av_new_packet(packet, (int)self->bytes.len) >= 0) ||
              lf_fail_memory(error);
    if (ok) {
        memcpy(packet->data, self->bytes.str, self->bytes.len);
        packet->pts = pts;
        packet->dts = place < 0 ? frames->pts + place * frames->duration : frames[place].pts;
        packet->flags = is_key ? AV_PKT_FLAG_KEY : 0;
        ok = self->options.write_video(self->options.context, packet, error);
    }
    av_packet_free(&packet);
    av_bprint_clear(&self->bytes);
    return ok;
}

static bool write_encoded(void *context, AVPacket *packet, lf_error *error)
{
    lf_splicer *self = context;
    const lf_nal_format format = {.is_hevc = self->options.plan->format.is_hevc};
    if (!lf_nals_of_packet(&self->units, format, packet->data, packet->size, error))
        return false;
    for (int i = 0; i < self->units.count; i++)
        append_encoded(self, &self->bytes, self->units.items[i]);
    self->follows_encoded = true;
    return write_video(self, packet->pts, packet->flags & AV_PKT_FLAG_KEY, error);
}

static bool write_copied(lf_splicer *self, int number, lf_error *error)
{
    const lf_nal_format format = self->options.plan->format;
    const AVPacket *packet = self->packet;
    if (!lf_nals_of_packet(&self->units, format, packet->data, packet->size, error))
        return false;
    for (int i = 0; i < self->units.count; i++) {
        const lf_nal unit = self->units.items[i];
        if (self->follows_encoded && lf_nal_kind_of(unit, format.is_hevc) == LF_NAL_CRA)
            lf_nal_append_as_broken_link(&self->bytes, unit);
        else
            lf_nal_append_safe(&self->bytes, unit, format.is_hevc, self->options.keeps_captions);
    }
    self->follows_encoded = false;
    return write_video(self, self->frames.items[number].pts, packet->flags & AV_PKT_FLAG_KEY,
                       error);
}

static bool end_encoding(lf_splicer *self, lf_error *error)
{
    const bool ok = !self->encoder || lf_encode(self->encoder, NULL, write_encoded, self, error);
    avcodec_free_context(&self->encoder);
    return ok;
}

// Each run of frames gets a new encoder, so that it begins with a keyframe and refers to no other.
static bool encode(lf_splicer *self, AVFrame *frame, lf_error *error)
{
    AVFrame *turned = NULL;
    if ((!self->encoder && !open_encoder(self, error)) ||
        (self->turning[0] && !(lf_graph_send(&self->turner, frame, error) &&
                               lf_graph_receive(&self->turner, &turned, error))))
        return false;
    AVFrame *stored = turned ? turned : frame;
    lf_copy_picture_tags(stored, self->prototype);
    const bool ok = lf_encode(self->encoder, stored, write_encoded, self, error);
    av_frame_free(&turned);
    return ok;
}

// Holds a packet of another stream, and leaves one of the plan's in `packet`.
static bool read_packet(lf_splicer *self, lf_error *error)
{
    AVPacket *packet = self->packet;
    if (!lf_demuxer_read(&self->demuxer, packet, error))
        return false;
    const bool is_video = packet->stream_index == self->demuxer.video->index;
    const bool ok = is_video || !packet->size || lf_other_packets_add(&self->others, packet, error);
    if (!is_video || lf_index_find(&self->options.plan->index, packet) < 0)
        av_packet_unref(packet);
    return ok;
}

// Copies or drops the source's packets, up to the first whose frame has not come yet.
static bool take_packets(lf_splicer *self, lf_error *error)
{
    const lf_index *index = &self->options.plan->index;
    while (self->taken < self->frames.count) {
        while (!self->packet->size && !self->demuxer.ended)
            if (!read_packet(self, error))
                return false;
        if (!self->packet->size)
            return lf_fail_changed(&self->options.plan->options,
                                   lf_index_frame(index, self->taken).time, error);
        const int number = lf_index_find(index, self->packet);
        if (number >= self->frames.count)
            break;
        if (self->frames.items[number].is_copied && !write_copied(self, number, error))
            return false;
        av_packet_unref(self->packet);
        self->taken++;
    }
    return true;
}

// Sound that outlasts the last picture belongs to the input, unless only a part was asked for.
static bool write_others(lf_splicer *self, bool is_final, lf_error *error)
{
    const lf_index *index = &self->options.plan->index;
    const lf_timed_frame last = lf_index_frame(index, self->frames.count - 1);
    const bool has_all =
        self->frames.count == index->pts.count && self->frames.count < index->most_frames;
    const double until = is_final && has_all ? index->part_end : lf_frame_end(&last);
    bool ok = true;
    while (ok) {
        AVPacket *packet = lf_other_packets_next(&self->others, until, is_final);
        if (!packet && !(is_final && lf_other_packets_expected(&self->others, until)))
            break;
        if (!packet)
            av_packet_unref(self->packet);
        ok = packet ? self->options.write_other(self->options.context, packet, error)
                    : read_packet(self, error);
        av_packet_free(&packet);
    }
    return ok;
}

bool lf_splicer_send(lf_splicer *splicer, AVFrame *frame, lf_error *error)
{
    if (!frame)
        return end_encoding(splicer, error) &&
               (splicer->frames.count == 0 || write_others(splicer, true, error));
    const sent_frame sent = {frame->pts, LF_FRAME_DURATION(frame), !frame->data[0]};
    return lf_list_push(&splicer->frames, sent, error) &&
           (sent.is_copied ? end_encoding(splicer, error) : encode(splicer, frame, error)) &&
           take_packets(splicer, error) && write_others(splicer, false, error);
}
