#include "media/write/sink.h"

#include "core/memory.h"
#include "media/camera/camera.h"
#include "media/compat.h"
#include "media/write/adapter.h"
#include "media/write/encoder.h"
#include "media/write/metadata.h"
#include "media/write/splicer.h"
#include "media/write/tracks.h"

#include <libavutil/avstring.h>
#include <libavutil/common.h>
#include <libavutil/mathematics.h>
#include <libavutil/opt.h>

typedef enum {
    OUTPUT_STAMPED,
    OUTPUT_COUNTED, // the output has a rate instead of timestamps
    OUTPUT_GIF,
} clock_kind;

// Gives frames their times in the output, and notices where those differ from the input's.
typedef struct {
    clock_kind kind;
    AVRational from, to; // the time bases of the input and the output
    int64_t zero, limit; // the part of the input that the output covers, in the output's ticks
    int64_t frames, skipped;
    int64_t pts, duration; // of the last frame, in the output
    int64_t input_end;     // where the last frame would end, if it kept its time
} output_clock;

// In hundredths of a second. Browsers show anything shorter for a tenth.
enum { SHORTEST_GIF_DELAY = 2 };

static bool is_on_tick(double seconds, AVRational tick)
{
    return fabs(remainder(seconds, av_q2d(tick))) < 1e-3;
}

// `to` may come back finer. A `duration` of 0 is all.
static output_clock start_clock(clock_kind kind, AVRational from, AVRational to, double start,
                                double duration)
{
    // Where a tick is a whole frame, a cut inside one would move the picture against the sound.
    if (kind == OUTPUT_STAMPED && !(is_on_tick(start, to) && is_on_tick(duration, to)))
        to = av_div_q(to, (AVRational){(int)ceil(1000 * av_q2d(to)), 1});
    return (output_clock){.kind = kind,
                          .from = from,
                          .to = to,
                          .zero = llrint(start / av_q2d(to)),
                          .limit =
                              duration > 0 ? llrint((start + duration) / av_q2d(to)) : INT64_MAX};
}

// Sets `pts` and `duration`. False for a frame that the output has no time for.
static bool place_frame(output_clock *clock, int64_t pts, int64_t duration)
{
    const bool first = clock->frames == 0;
    const int64_t shown = av_rescale_q(pts, clock->from, clock->to);
    const int64_t gone = FFMIN(av_rescale_q(pts + duration, clock->from, clock->to), clock->limit);
    // The first frame may have come on screen before the start. It keeps at least one tick.
    if (first && shown < clock->zero)
        clock->zero = FFMIN(clock->zero, gone - 1);
    const int64_t shortest = clock->kind == OUTPUT_GIF ? SHORTEST_GIF_DELAY : 1;
    const int64_t begin = FFMAX(shown - clock->zero, first ? 0 : clock->pts + shortest);
    const int64_t end = clock->input_end = gone - clock->zero;
    if (clock->kind == OUTPUT_GIF && !first && begin >= end) {
        clock->skipped++;
        return false;
    }
    const bool counted = clock->kind == OUTPUT_COUNTED;
    clock->pts = counted ? clock->frames : begin;
    clock->duration = counted ? 1 : FFMAX(end - begin, shortest);
    clock->frames++;
    return true;
}

static void warn_of_changed_times(const output_clock *clock, const char *name, lf_notifier notifier)
{
    const double tick = av_q2d(clock->to), own = (double)clock->frames * tick,
                 input = (double)clock->input_end * tick;
    if (clock->kind == OUTPUT_COUNTED && fabs(own - input) > fmax(1.5 * tick, input / 200))
        lf_warn(notifier,
                "%s has each frame once at %.4g fps, and so lasts %.2f s instead of %.2f; .mkv and "
                ".mp4 keep the times",
                name, 1 / tick, own, input);
    if (clock->skipped)
        lf_warn(notifier,
                "%s leaves out %" PRId64 " of %" PRId64 " frames, since browsers play a GIF "
                "at up to 50 fps",
                name, clock->skipped, clock->skipped + clock->frames);
}

// No encoder holds back this many frames.
enum { REMEMBERED_DURATIONS = 512 };

struct lf_sink {
    lf_sink_options options;
    lf_output_kind kind;
    lf_adapter adapter;
    AVCodecContext *encoder;
    lf_splicer *splicer; // in its place
    lf_scaler upload_scaler;
    output_clock clock;
    lf_losses losses;
    bool left_out_captions;
    int64_t images, packets, delay, last_dts;
    struct {
        int64_t pts, duration;
    } sent[REMEMBERED_DURATIONS]; // older encoders do not pass durations on
    lf_muxer muxer;
    AVStream *stream;
    lf_tracks *tracks;
    lf_output_file image;
    lf_virtual_camera *camera;
};

bool lf_sink_holds_sound(const lf_sink_options *options)
{
    lf_output_kind kind;
    lf_error ignored;
    return lf_output_kind_of(options->path, &options->encoder, &kind, &ignored) && kind.container &&
           kind.container->audio_codec != AV_CODEC_ID_NONE;
}

bool lf_sink_is_regular(const lf_sink *sink)
{
    return sink->muxer.file.is_regular || sink->image.is_regular;
}

bool lf_sink_wants_touches(const lf_sink *sink)
{
    return sink->adapter.restores;
}

lf_parts lf_sink_left_out(const lf_sink *sink)
{
    return !sink->tracks ? 0
                         : lf_tracks_left_out(sink->tracks) |
                               (sink->left_out_captions ? LF_PART_SUBTITLES : 0);
}

static clock_kind clock_kind_of(const lf_sink *self)
{
    const enum AVCodecID codec = self->kind.codec->id;
    return !self->kind.container || codec == AV_CODEC_ID_WRAPPED_AVFRAME ? OUTPUT_COUNTED
           : codec == AV_CODEC_ID_GIF                                    ? OUTPUT_GIF
                                                                         : OUTPUT_STAMPED;
}

static bool open_numbered_image(lf_sink *self, lf_error *error)
{
    const char *path = self->options.path, *name = av_basename(path);
    char numbered[PATH_MAX];
    const int folder = (int)FFMIN(name - path, PATH_MAX / 2);
    memcpy(numbered, path, (size_t)folder);
    av_get_frame_filename(numbered + folder, PATH_MAX - folder, name, (int)self->images + 1);
    return lf_output_open(&self->image, numbered, self->options.mode, error);
}

static bool write_image(void *context, AVPacket *packet, lf_error *error)
{
    lf_sink *self = context;
    if (!lf_output_write(&self->image, packet->data, (size_t)packet->size, error))
        return false;
    self->images++;
    return !self->kind.is_sequence || lf_output_close(&self->image, LF_OUTPUT_COMPLETE, error);
}

static bool write_encoded(void *context, AVPacket *packet, lf_error *error)
{
    lf_sink *self = context;
    if (!self->kind.container)
        return (self->image.stream || open_numbered_image(self, error)) &&
               write_image(self, packet, error);
    for (int64_t i = self->clock.frames - 1;
         i >= FFMAX(self->clock.frames - REMEMBERED_DURATIONS, 0); i--) {
        if (self->sent[i % REMEMBERED_DURATIONS].pts == packet->pts) {
            packet->duration = self->sent[i % REMEMBERED_DURATIONS].duration;
            break;
        }
    }
    // MP4 keeps only the length of the frame that is decoded last, which may be shown earlier.
    const int64_t end = self->clock.pts + self->clock.duration;
    if (self->packets++ == 0)
        self->delay = packet->pts - packet->dts;
    if (self->packets == self->clock.frames && lf_muxer_is_mp4(&self->muxer))
        packet->duration =
            FFMAX(packet->duration, FFMIN(end - packet->pts, end - self->delay - packet->dts));
    return lf_muxer_write(&self->muxer, packet, self->clock.to, self->stream, &self->last_dts,
                          error);
}

static bool write_other(void *context, AVPacket *packet, lf_error *error)
{
    return lf_sink_write_packet(context, packet, error);
}

// Null ends the video.
static bool encode(lf_sink *self, AVFrame **frame, lf_error *error)
{
    if (self->splicer)
        return lf_splicer_send(self->splicer, *frame, error);
    if (*frame)
        (*frame)->quality = self->encoder->global_quality;
    return (!*frame ||
            lf_hardware_encoder_upload(self->encoder, &self->upload_scaler, frame, error)) &&
           lf_encode(self->encoder, *frame, write_encoded, self, error);
}

static bool describe_stream(const lf_sink *self, lf_error *error)
{
    if (self->splicer)
        return lf_splicer_describe(self->splicer, self->stream, error);
    self->stream->sample_aspect_ratio = self->encoder->sample_aspect_ratio;
    return avcodec_parameters_from_context(self->stream->codecpar, self->encoder) >= 0 ||
           lf_fail_memory(error);
}

static bool open_container(lf_sink *self, const lf_source_info *source, lf_error *error)
{
    const lf_sink_options *options = &self->options;
    if (!lf_muxer_open(&self->muxer, self->kind.container, options->path, options->mode, error))
        return false;
    self->stream = avformat_new_stream(self->muxer.container, NULL);
    if (!(self->stream || lf_fail_memory(error)) || !describe_stream(self, error))
        return false;
    self->stream->time_base = self->clock.to;
    self->stream->avg_frame_rate = source->frame_rate;
    if (self->kind.codec->id == AV_CODEC_ID_HEVC && lf_muxer_is_mp4(&self->muxer))
        self->stream->codecpar->codec_tag = MKTAG('h', 'v', 'c', '1'); // the only one Apple plays
    self->tracks = lf_tracks_create(source, &self->muxer, options, &self->losses, error);
    if (self->clock.kind == OUTPUT_GIF)
        av_opt_set_int(self->muxer.container->priv_data, "loop", source->gif_repeats, 0);
    return self->tracks &&
           (!options->adds_sound || lf_tracks_add_sound(self->tracks, &self->muxer, error));
}

static AVRational choose_time_base(const lf_sink *self, const lf_source_info *source)
{
    if (clock_kind_of(self) == OUTPUT_COUNTED)
        return av_inv_q(source->frame_rate);
    if (clock_kind_of(self) == OUTPUT_GIF)
        return (AVRational){1, 100};
    return self->kind.codec->id == AV_CODEC_ID_MPEG4 ? (AVRational){1, 60000} : source->time_base;
}

// Of the two codecs, only H.264 has an encoder that writes closed captions.
static bool open_splicer(lf_sink *self, const lf_source_info *source, lf_error *error)
{
    const lf_copy_plan *plan = self->options.copy_plan;
    const bool leaves_out = self->options.left_out & LF_PART_SUBTITLES;
    const lf_splicer_options options = {
        plan,           &self->kind,        &self->options.encoder,
        self->clock.to, source->frame_rate, !leaves_out && !plan->format.is_hevc,
        write_encoded,  write_other,        self};
    self->left_out_captions = plan->has_captions && leaves_out;
    return (self->splicer = lf_splicer_open(&options, self->adapter.prototype, error)) != NULL;
}

static bool open_target(lf_sink *self, const lf_source_info *source, lf_error *error)
{
    const lf_sink_options *options = &self->options;
    const AVFrame *prototype = self->adapter.prototype;
    if (self->kind.is_camera) {
        self->camera = lf_virtual_camera_open(options->path, prototype, source->frame_rate,
                                              !source->is_live, error);
        return self->camera != NULL;
    }
    if (options->copy_plan)
        return open_splicer(self, source, error) && open_container(self, source, error);
    self->encoder = lf_encoder_open(&self->kind, &options->encoder, prototype, self->clock.to,
                                    source->frame_rate, source->is_live, error);
    if (!self->encoder)
        return false;
    return self->kind.container ? open_container(self, source, error)
           : self->kind.is_sequence
               ? open_numbered_image(self, error)
               : lf_output_open(&self->image, options->path, options->mode, error);
}

static bool start(lf_sink *self, const lf_source_info *source, lf_error *error)
{
    const lf_sink_options *options = &self->options;
    if (!lf_output_kind_of(options->path, &options->encoder, &self->kind, error))
        return false;
    self->kind.is_sequence &= !options->is_plain_path;
    if (options->copy_plan)
        self->kind.codec = options->copy_plan->encoder;
    const bool lossless = options->encoder.has_crf && options->encoder.crf == 0;
    const bool for_players = lf_sink_holds_sound(options) && !options->encoder.codec && !lossless;
    const lf_purpose purpose = self->kind.is_camera ? LF_FOR_CAMERA
                               : for_players        ? LF_FOR_PLAYERS
                                                    : LF_FOR_FIDELITY;
    self->clock = start_clock(clock_kind_of(self), source->time_base,
                              choose_time_base(self, source), options->start, options->duration);
    self->last_dts = AV_NOPTS_VALUE;
    const lf_adapter *adapter = &self->adapter;
    if (!lf_adapter_init(&self->adapter, source->first, self->kind.codec, purpose, options->size,
                         error))
        return false;
    if (adapter->height != source->first->height &&
        lf_field_order(source->first) != AV_FIELD_PROGRESSIVE)
        return lf_fail_usage(
            error,
            "{{output_size}} would mix the fields of this interlaced video; add {{deinterlace}}");
    if (!open_target(self, source, error) ||
        !lf_carry_side_data(source, adapter, self->kind.codec->id, &self->muxer, self->stream,
                            options->start, &self->losses, error) ||
        (self->stream && !lf_muxer_start(&self->muxer, error)))
        return false;
    if (self->losses.text[0])
        lf_warn(options->notifier, "not carried over: %s", self->losses.text);
    if (adapter->prototype->width != adapter->width ||
        adapter->prototype->height != adapter->height)
        lf_warn(options->notifier, "padded from %dx%d to %dx%d, because %s needs even sides",
                adapter->width, adapter->height, adapter->prototype->width,
                adapter->prototype->height,
                self->camera ? "a camera" : avcodec_get_name(self->kind.codec->id));
    return true;
}

lf_sink *lf_sink_open(const lf_sink_options *options, const lf_source_info *source, lf_error *error)
{
    lf_sink *sink = lf_alloc(1, sizeof *sink, error);
    if (!sink)
        return NULL;
    sink->options = *options;
    if (!start(sink, source, error))
        lf_sink_close(&sink, LF_OUTPUT_DISCARD, NULL, error);
    return sink;
}

static bool show_on_camera(lf_sink *self, const AVFrame *frame, lf_error *error)
{
    AVFrame *adapted = lf_adapt(&self->adapter, frame, error);
    const bool ok =
        adapted && lf_virtual_camera_write(self->camera, adapted,
                                           (double)frame->pts * av_q2d(self->clock.from), error);
    av_frame_free(&adapted);
    return ok;
}

// Closed captions travel with the frames, and encoders write them unless they are removed.
static void leave_out_captions(lf_sink *self, AVFrame *frame)
{
    self->left_out_captions |= av_frame_get_side_data(frame, AV_FRAME_DATA_A53_CC) != NULL;
    av_frame_remove_side_data(frame, AV_FRAME_DATA_A53_CC);
}

bool lf_sink_write_frame(lf_sink *sink, const AVFrame *frame, lf_error *error)
{
    if (sink->camera)
        return show_on_camera(sink, frame, error);
    if (!sink->kind.container && !sink->kind.is_sequence && sink->clock.frames > 0)
        return lf_fail_usage(
            error,
            "%s can hold one picture; add {{frames}} 1, or number the files with %%04d in the name",
            sink->options.path);
    output_clock *clock = &sink->clock;
    if (!place_frame(clock, frame->pts, LF_FRAME_DURATION(frame)))
        return true;
    AVFrame *adapted = frame->data[0] ? lf_adapt(&sink->adapter, frame, error)
                                      : lf_frame_without_data(frame, error);
    if (!adapted)
        return false;
    adapted->time_base = clock->to;
    adapted->pict_type = AV_PICTURE_TYPE_NONE;
    lf_drop_stale_side_data(adapted, &sink->adapter);
    if (sink->options.left_out & LF_PART_SUBTITLES)
        leave_out_captions(sink, adapted);
    const int64_t place = (clock->frames - 1) % REMEMBERED_DURATIONS;
    sink->sent[place].pts = adapted->pts = clock->pts;
    sink->sent[place].duration = LF_FRAME_DURATION(adapted) = clock->duration;
    const bool ok = encode(sink, &adapted, error);
    av_frame_free(&adapted);
    return ok;
}

bool lf_sink_write_packet(lf_sink *sink, AVPacket *packet, lf_error *error)
{
    return !sink->tracks || lf_tracks_write(sink->tracks, packet, error);
}

bool lf_sink_write_sound(lf_sink *sink, int64_t position, const lf_sound_sample *samples, int count,
                         lf_error *error)
{
    return lf_tracks_write_sound(sink->tracks, position, samples, count, error);
}

bool lf_sink_close(lf_sink **sink, lf_output_outcome outcome, char *final_path, lf_error *error)
{
    lf_sink *self = *sink;
    if (!self)
        return true;
    bool ok = outcome == LF_OUTPUT_DISCARD || self->camera ||
              (encode(self, &(AVFrame *){NULL}, error) &&
               (!self->tracks || lf_tracks_finish(self->tracks, self->options.notifier, error)));
    if (!ok || self->clock.frames == 0)
        outcome = LF_OUTPUT_DISCARD;
    if (outcome != LF_OUTPUT_DISCARD && self->stream) {
        const char *path = self->options.path;
        warn_of_changed_times(&self->clock, strcmp(path, "-") ? path : "the y4m output",
                              self->options.notifier);
        if (self->clock.kind == OUTPUT_GIF)
            av_opt_set_int(self->muxer.container->priv_data, "final_delay",
                           FFMIN(self->clock.duration, UINT16_MAX), 0);
    }
    ok = lf_muxer_close(&self->muxer, outcome, error) &&
         lf_output_close(&self->image, outcome, error) && ok;
    if (final_path)
        av_strlcpy(final_path,
                   outcome == LF_OUTPUT_DISCARD ? ""
                   : self->kind.container       ? self->muxer.file.path
                   : self->kind.is_sequence     ? self->options.path
                                                : self->image.path,
                   PATH_MAX);
    lf_virtual_camera_close(&self->camera);
    lf_tracks_destroy(&self->tracks);
    avcodec_free_context(&self->encoder);
    lf_splicer_close(&self->splicer);
    lf_scaler_free(&self->upload_scaler);
    lf_adapter_free(&self->adapter);
    free(self);
    *sink = NULL;
    return ok;
}

bool lf_save_image(const AVFrame *frame, const char *path, lf_error *error)
{
    const lf_source_info source = {.first = frame, .time_base = {1, 1}, .frame_rate = {1, 1}};
    lf_sink *sink = lf_sink_open(&(lf_sink_options){.path = path}, &source, error);
    const bool ok = sink && lf_sink_write_frame(sink, frame, error);
    return lf_sink_close(&sink, ok ? LF_OUTPUT_COMPLETE : LF_OUTPUT_DISCARD, NULL, error) && ok;
}
