#include "media/write/copy_plan.h"

#include "media/compat.h"
#include "media/convert.h"
#include "media/read/conform.h"

#include <libavutil/avstring.h>
#include <libavutil/pixdesc.h>

// Encoders pad a picture to whole blocks. A wider margin is a crop, and may hold anything.
enum { WIDEST_PADDING = 31 };

// The functions here give causes that can follow the input's name.
static bool explain(const lf_source_options *options, lf_error *error)
{
    const lf_error cause = *error;
    return lf_fail(error,
                   "{{codec}} copy cannot be used, since %s %s; leave it out to encode every frame",
                   options->input.path, cause.message);
}

static const AVCodec *encoder_for(enum AVCodecID codec)
{
    return avcodec_find_encoder_by_name(codec == AV_CODEC_ID_HEVC ? "libx265" : "libx264");
}

static bool has_usual_pixels(const AVCodecParameters *stream, const lf_source_info *source)
{
    const enum AVPixelFormat *taken =
        lf_encoder_support_of(encoder_for(stream->codec_id)).pixel_formats;
    const enum AVPixelFormat own = source->format.pixel_format;
    return own == lf_without_implied_range(stream->format) && source->format.planes == 3 &&
           !(stream->codec_id == AV_CODEC_ID_H264 && lf_h264_is_monochrome(stream)) &&
           avcodec_find_best_pix_fmt_of_list(taken, own, 0, NULL) == own;
}

static bool check_source(const lf_source_options *options, const lf_source_info *source,
                         lf_error *error)
{
    const AVStream *video = source->container->streams[source->stream];
    const AVCodecParameters *stream = video->codecpar;
    const char *codec = avcodec_get_name(stream->codec_id);
    const lf_crop crop = lf_stream_crop(video);
    if (!av_match_name(codec, "h264,hevc"))
        return lf_fail(error, "is %s, and not H.264 or HEVC", codec);
    if (!source->is_local_file)
        return lf_fail(error, "is not a local file");
    if (av_match_list(source->container->iformat->name, "mp4,matroska", ',') <= 0)
        return lf_fail(error, "is not an MP4, MOV or Matroska file");
    if (!encoder_for(stream->codec_id))
        return lf_fail(error, "is %s, for which this FFmpeg lacks x264 or x265", codec);
    if (options->deinterlace || lf_field_order(source->first) != AV_FIELD_PROGRESSIVE)
        return lf_fail(error, options->deinterlace ? "is to be deinterlaced" : "is interlaced");
    if (crop.left || crop.right || crop.top || crop.bottom)
        return lf_fail(error, "has a cropped margin, which would be copied unseen");
    return has_usual_pixels(stream, source) ||
           lf_fail(error, "has pixels that cannot be encoded alike, such as gray or RGB ones");
}

bool lf_copy_check(const lf_source_options *options, const lf_source_info *source, lf_error *error)
{
    return check_source(options, source, error) || explain(options, error);
}

// While the index is read.
typedef struct {
    lf_copy_plan *plan;
    const AVCodecParameters *stream;
    lf_nals units;
    AVCodecParserContext *parser;
    AVCodecContext *parsed;
} inspector;

// Every set will stand in the output's header, so no two may have one id.
static bool note_set(lf_copy_plan *self, lf_nal unit, lf_nal_kind kind, lf_error *error)
{
    const int id = lf_nal_set_id(unit, self->format.is_hevc);
    if (id < 0)
        return lf_fail(error, "has a damaged parameter set");
    lf_nal *known = &self->sets[kind][id];
    if (known->data)
        return (known->size == unit.size && !memcmp(known->data, unit.data, (size_t)unit.size)) ||
               lf_fail(error, "changes its encoder's settings midway");
    *known = (lf_nal){av_memdup(unit.data, (size_t)unit.size), unit.size};
    return known->data || lf_fail_memory(error);
}

// Sets `picture` to the kind of the last slice.
static bool note_units(inspector *self, lf_nal_kind *picture, lf_error *error)
{
    lf_copy_plan *plan = self->plan;
    for (int i = 0; i < self->units.count; i++) {
        const lf_nal unit = self->units.items[i];
        const lf_nal_kind kind = lf_nal_kind_of(unit, plan->format.is_hevc);
        const lf_sei_topics topics =
            kind == LF_NAL_SEI ? lf_nal_sei_topics(unit, plan->format.is_hevc) : (lf_sei_topics){0};
        plan->has_captions |= topics.captions;
        if (topics.orientation)
            return lf_fail(error, "says within its frames how they are turned");
        if (kind <= LF_NAL_PPS && !note_set(plan, unit, kind, error))
            return false;
        if (kind > LF_NAL_PPS && kind <= LF_NAL_SLICE)
            *picture = kind;
    }
    return true;
}

static bool check_size(inspector *self, const AVPacket *keyframe, lf_error *error)
{
    const AVCodecParserContext *seen = self->parser;
    av_parser_parse2(self->parser, self->parsed, &(uint8_t *){NULL}, &(int){0}, keyframe->data,
                     keyframe->size, AV_NOPTS_VALUE, AV_NOPTS_VALUE, 0);
    if (seen->width != self->stream->width || seen->height != self->stream->height ||
        lf_without_implied_range(seen->format) != lf_without_implied_range(self->stream->format))
        return lf_fail(error, "changes its size or its format midway");
    return FFMAX(seen->coded_width - seen->width, seen->coded_height - seen->height) <=
               WIDEST_PADDING ||
           lf_fail(error, "has a cropped margin, which would be copied unseen");
}

static bool inspect(void *user, const AVPacket *packet, lf_error *error)
{
    inspector *self = user;
    lf_copy_plan *plan = self->plan;
    lf_nal_kind picture = LF_NAL_SLICE;
    if (av_packet_get_side_data(packet, AV_PKT_DATA_NEW_EXTRADATA, NULL))
        return lf_fail(error, "changes its encoder's settings midway");
    if (!lf_nals_of_packet(&self->units, plan->format, packet->data, packet->size, error) ||
        !note_units(self, &picture, error))
        return false;
    const lf_entrance entrance = picture == LF_NAL_IDR   ? LF_AT_ANY_FRAME
                                 : picture == LF_NAL_CRA ? LF_AT_KEYFRAME
                                                         : LF_NOWHERE;
    return plan->entrances.count > plan->index.groups.count ||
           (check_size(self, packet, error) && lf_list_push(&plan->entrances, entrance, error));
}

// x264 gives both its sets one id.
static bool choose_ids(lf_copy_plan *self, lf_error *error)
{
    const bool is_hevc = self->format.is_hevc;
    for (int kind = 0; kind < LF_SET_KINDS; kind++) {
        int id = is_hevc && kind == LF_NAL_PPS ? LF_FIRST_NEW_PPS : 0;
        const int last = !is_hevc ? 31 : kind == LF_NAL_PPS ? LF_LAST_NEW_PPS : 15;
        while (id <= last &&
               (is_hevc ? self->sets[kind][id].data != NULL
                        : self->sets[LF_NAL_SPS][id].data || self->sets[LF_NAL_PPS][id].data))
            id++;
        if (id > last)
            return lf_fail(error, "leaves no id free for further parameter sets");
        self->new_ids[kind] = id;
    }
    return true;
}

static bool read_all(lf_copy_plan *self, const lf_source_info *source, lf_error *error)
{
    const AVCodecParameters *stream = source->container->streams[source->stream]->codecpar;
    inspector own = {self, stream, .parser = av_parser_init((int)stream->codec_id),
                     .parsed = avcodec_alloc_context3(NULL)};
    self->encoder = encoder_for(stream->codec_id);
    self->index = (lf_index){.inspect = inspect, .user = &own};
    bool ok =
        (own.parser && own.parsed && avcodec_parameters_to_context(own.parsed, stream) >= 0) ||
        lf_fail_memory(error);
    if (own.parser)
        own.parser->flags |= PARSER_FLAG_COMPLETE_FRAMES;
    ok = ok && lf_nals_of_header(&own.units, &self->format, stream, error) &&
         note_units(&own, &(lf_nal_kind){0}, error) &&
         lf_index_open(&self->index, &self->options, source, error);
    while (ok && !self->index.has_ended)
        ok = lf_index_read_group(&self->index, error);
    self->index.user = NULL;
    av_parser_close(own.parser);
    avcodec_free_context(&own.parsed);
    free(own.units.items);
    return ok;
}

lf_copy_plan *lf_copy_plan_create(const lf_source_options *options, const lf_source_info *source,
                                  lf_error *error)
{
    lf_copy_plan *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->options = *options;
    if (!(check_source(options, source, error) && read_all(self, source, error) &&
          choose_ids(self, error)) &&
        !explain(options, error))
        lf_copy_plan_destroy(&self);
    return self;
}

void lf_copy_plan_destroy(lf_copy_plan **plan)
{
    lf_copy_plan *self = *plan;
    if (!self)
        return;
    for (int kind = 0; kind < LF_SET_KINDS; kind++)
        for (int id = 0; id < LF_SET_IDS; id++)
            av_free((void *)self->sets[kind][id].data);
    lf_index_close(&self->index);
    free(self->entrances.items);
    free(self);
    *plan = NULL;
}

AVFrame *lf_copied_frame(const lf_copy_plan *plan, int number, lf_error *error)
{
    AVFrame *frame = av_frame_alloc();
    if (!frame) {
        (void)lf_fail_memory(error);
        return NULL;
    }
    frame->pts = plan->index.pts.items[number];
    LF_FRAME_DURATION(frame) =
        llrint(lf_index_frame(&plan->index, number).duration / av_q2d(plan->index.time_base));
    return frame;
}
