#include "media/read/decoder.h"

#include "media/compat.h"
#include "media/read/heif.h"

#include <libavutil/avstring.h>
#include <libavutil/imgutils.h>

static void clear_replay(lf_replay *replay)
{
    for (int i = 0; i < replay->packets.count; i++)
        av_packet_free(&replay->packets.items[i]);
    free(replay->packets.items);
    *replay = (lf_replay){0};
}

// Takes a reference. Null ends the video.
static bool keep_packet(lf_replay *replay, const AVPacket *packet, lf_error *error)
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

static bool has_next_packet(const lf_replay *replay)
{
    return replay->next < replay->packets.count;
}

// Null is the end of the video.
static AVPacket *next_packet(lf_replay *replay, int64_t *number)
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

// Counts a frame that the hardware has given, and forgets the packets that are no longer needed.
static bool count_frame(lf_replay *replay, int64_t number, lf_error *error)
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

// Passes over a frame of software's that the hardware has given already. False if the hardware
// never got its packet, which means that the two disagree.
static bool skip_frame(lf_replay *replay, int64_t number)
{
    replay->awaits_anchor &= number != replay->anchor;
    replay->frames -= !replay->awaits_anchor;
    return packet_at(replay, number) != NULL;
}

// A timestamp that steps back by less than this is a recorder's jitter, and not a new clock.
static const double jitter_seconds = 1;

enum { MOST_REPLAY_BYTES = 1 << 30 };

static const char *name_of(const lf_decoder *self)
{
    return lf_input_name(&self->options.demuxer->input);
}

static bool check_size(const lf_decoder *self, int64_t width, int64_t height, lf_error *error)
{
    const char *name = name_of(self);
    const int64_t most = self->options.most_pixels;
    if (width > LF_MAX_SIDE || height > LF_MAX_SIDE)
        return lf_fail(error, "%s is %" PRId64 "x%" PRId64 "; the limit is %d pixels a side", name,
                       width, height, LF_MAX_SIDE);
    if (most && width * height > most)
        return lf_fail(
            error, "%s is too large: %" PRId64 "x%" PRId64 ", and the limit is %" PRId64 " pixels",
            name, width, height, most);
    return width <= 0 || height <= 0 ||
           av_image_check_size((unsigned)width, (unsigned)height, 0, NULL) >= 0 ||
           lf_fail(error,
                   "%s is too large: %" PRId64 "x%" PRId64 ", and FFmpeg's limit is about 264 "
                   "million pixels; scale it down or cut it up",
                   name, width, height);
}

static bool is_direct(const AVCodecContext *codec, enum AVPixelFormat format)
{
    return (codec->codec->capabilities & AV_CODEC_CAP_DR1) && lf_format_is_native(format);
}

bool lf_decoder_is_direct(const lf_decoder *decoder, enum AVPixelFormat format)
{
    return decoder->hwaccel || (decoder->codec && is_direct(decoder->codec, format));
}

static int get_buffer(AVCodecContext *codec, AVFrame *frame, int flags)
{
    if (!is_direct(codec, frame->format))
        return avcodec_default_get_buffer2(codec, frame, flags);
    lf_format padded = lf_format_of(frame);
    int alignments[AV_NUM_DATA_POINTERS];
    avcodec_align_dimensions2(codec, &padded.width, &padded.height, alignments);
    lf_error error;
    return lf_frame_pool_attach(codec->opaque, &padded, frame, &error) ? 0 : AVERROR(ENOMEM);
}

static bool has_separate_alpha(const AVStream *stream)
{
    const enum AVCodecID id = stream->codecpar->codec_id;
    return (id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9) &&
           av_dict_get(stream->metadata, "alpha_mode", NULL, 0);
}

// Of the decoders for VP8 and VP9, only libvpx's read the alpha.
static const AVCodec *choose_codec(const AVStream *stream)
{
    const enum AVCodecID id = stream->codecpar->codec_id;
    const AVCodec *codec = NULL;
    if (has_separate_alpha(stream))
        codec = avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
    return codec ? codec : avcodec_find_decoder(id);
}

static bool open_codec(lf_decoder *self, lf_error *error)
{
    const lf_decoder_options *options = &self->options;
    const AVStream *stream = options->demuxer->video;
    const AVCodecParameters *parameters = stream->codecpar;
    const AVCodec *kind = self->hwaccel ? lf_hwaccel_decoder(self->hwaccel) : choose_codec(stream);
    AVCodecContext *codec = self->codec = kind ? avcodec_alloc_context3(kind) : NULL;
    int status =
        codec ? avcodec_parameters_to_context(codec, parameters) : AVERROR_DECODER_NOT_FOUND;
    if (codec && status >= 0) {
        codec->pkt_timebase = stream->time_base;
        codec->max_pixels = (int64_t)LF_MAX_SIDE * LF_MAX_SIDE;
        codec->opaque = options->pool;
        codec->get_buffer2 = get_buffer;
        lf_allow_threaded_callbacks(codec);
        codec->thread_count = options->threads;
        codec->thread_type =
            options->low_delay ? FF_THREAD_SLICE : FF_THREAD_FRAME | FF_THREAD_SLICE;
        codec->flags |= AV_CODEC_FLAG_UNALIGNED; // or a crop at the left would be cut short
        codec->flags |= LF_PASSES_NUMBERS;
        // These two flag no damaged frame otherwise. MPEG-4's decoder would abort the program.
        if (options->is_strict && av_match_name(kind->name, "mjpeg,hevc"))
            codec->err_recognition |= AV_EF_EXPLODE;
        status = self->hwaccel && !lf_hwaccel_configure(self->hwaccel, codec)
                     ? AVERROR(ENOMEM)
                     : avcodec_open2(codec, kind, NULL);
    }
    return status >= 0 || lf_fail_av(error, status, "cannot decode the %s video of %s",
                                     avcodec_get_name(parameters->codec_id), name_of(self));
}

static double last_end(const lf_decoder *self)
{
    return self->last_pts == AV_NOPTS_VALUE ? 0
                                            : (double)(self->last_pts + self->last_duration) *
                                                  av_q2d(self->options.demuxer->video->time_base);
}

// On entry, `error` holds the reason for leaving the hardware.
static bool hand_over_to_software(lf_decoder *self, lf_error *error)
{
    char since[64] = "";
    if (self->last_pts != AV_NOPTS_VALUE)
        snprintf(since, sizeof since, " from %.2f s on", last_end(self));
    lf_warn(self->options.notifier, "%s is decoded in software%s: %s", name_of(self), since,
            error->message);
    avcodec_free_context(&self->codec);
    lf_hwaccel_close(&self->hwaccel);
    self->replay.next = 0;
    self->replay.awaits_anchor = self->replay.anchor != 0;
    return open_codec(self, error);
}

static bool open_hardware(lf_decoder *self, lf_error *error)
{
    const AVStream *stream = self->options.demuxer->video;
    if (has_separate_alpha(stream))
        return lf_fail(error, "it has alpha");
    if (self->options.is_strict)
        return lf_fail(error, "a device would not report damage");
    self->hwaccel =
        lf_hwaccel_open(&self->options.hwaccel, stream->codecpar, self->options.notifier, error);
    return self->hwaccel && open_codec(self, error);
}

bool lf_decoder_open(lf_decoder *decoder, const lf_decoder_options *options, lf_error *error)
{
    *decoder = (lf_decoder){.options = *options, .last_pts = AV_NOPTS_VALUE};
    const AVCodecParameters *parameters = options->demuxer->video->codecpar;
    if (!check_size(decoder, parameters->width, parameters->height, error))
        return false;
    if (options->demuxer->input.is_heif)
        return true;
    if (options->hwaccel.kind == LF_HWACCEL_NONE)
        return open_codec(decoder, error);
    return open_hardware(decoder, error) || hand_over_to_software(decoder, error);
}

void lf_decoder_close(lf_decoder *decoder)
{
    avcodec_free_context(&decoder->codec);
    av_frame_free(&decoder->photo);
    lf_hwaccel_close(&decoder->hwaccel);
    clear_replay(&decoder->replay);
}

static const char *file_name_of(const lf_decoder *self, const AVPacket *packet)
{
    const lf_demuxer *demuxer = self->options.demuxer;
    return lf_input_name_at(&demuxer->input, lf_demuxer_time(demuxer, packet));
}

static bool check_one_picture(const lf_decoder *self, const AVPacket *packet,
                              const lf_image_header *header, lf_error *error)
{
    return !header->several_pictures ||
           lf_fail(error,
                   "%s is %s, which cannot be read whole; convert it to single pictures first",
                   file_name_of(self, packet), header->several_pictures);
}

static bool decode_photo(lf_decoder *self, const AVPacket *packet, lf_error *error)
{
    const lf_image_header header = lf_image_header_of(packet->data, (size_t)packet->size);
    if (!check_one_picture(self, packet, &header, error) ||
        !check_size(self, header.width, header.height, error) ||
        !(self->photo = lf_heif_decode(packet, &header, file_name_of(self, packet), error)))
        return false;
    self->photo->best_effort_timestamp = packet->pts;
    return true;
}

static int receive_photo(lf_decoder *self, AVFrame *frame)
{
    if (!self->photo)
        return self->options.demuxer->ended ? AVERROR_EOF : AVERROR(EAGAIN);
    av_frame_move_ref(frame, self->photo);
    av_frame_free(&self->photo);
    return 0;
}

static bool apply_image_header(lf_decoder *self, AVPacket *packet, lf_error *error)
{
    if (!av_match_name(avcodec_get_name(self->codec->codec_id), "png,webp,tiff,mjpeg,bmp,gif"))
        return true;
    const lf_image_header header = lf_image_header_of(packet->data, (size_t)packet->size);
    if (!check_one_picture(self, packet, &header, error))
        return false;
    // FFmpeg makes up the rest of such a picture. Frames of a video may well lack their end mark.
    lf_demuxer *demuxer = self->options.demuxer;
    if (header.lacks_end &&
        av_match_name(demuxer->input.container->iformat->name, "image2,jpeg_pipe,concat"))
        lf_damage_add(&demuxer->damage, lf_demuxer_time(demuxer, packet));
    self->header = self->began ? self->header : header;
    if (header.orientation > 1) {
        uint8_t *matrix =
            av_packet_new_side_data(packet, AV_PKT_DATA_DISPLAYMATRIX, 9 * sizeof(int32_t));
        if (!matrix)
            return lf_fail_memory(error);
        lf_orientation_matrix(header.orientation, (int32_t *)matrix);
    }
    // In a video, a later header that says otherwise is damage.
    return self->began || check_size(self, header.width, header.height, error);
}

static int send_numbered(lf_decoder *self, AVPacket *packet, int64_t number)
{
    if (packet)
        lf_number_packet(self->codec, packet, number);
    const int status = avcodec_send_packet(self->codec, packet);
    return packet ? status : 0;
}

bool lf_decoder_send(lf_decoder *decoder, AVPacket *packet, lf_error *error)
{
    lf_demuxer *demuxer = decoder->options.demuxer;
    if (!decoder->codec)
        return !packet || decode_photo(decoder, packet, error);
    if (packet && !apply_image_header(decoder, packet, error))
        return false;
    const bool lacks_keyframe =
        packet && !decoder->began && !(packet->flags & AV_PKT_FLAG_KEY) && !demuxer->input.is_live;
    const bool waits = decoder->hwaccel || has_next_packet(&decoder->replay);
    if ((!waits && send_numbered(decoder, packet, 0) < 0) || lacks_keyframe)
        lf_damage_add(&demuxer->damage, last_end(decoder));
    decoder->began = true;
    return !waits || keep_packet(&decoder->replay, packet, error);
}

static void stamp_frame(lf_decoder *self, AVFrame *frame)
{
    lf_demuxer *demuxer = self->options.demuxer;
    const AVRational time_base = demuxer->video->time_base;
    int64_t pts = frame->best_effort_timestamp;
    if (demuxer->origin == AV_NOPTS_VALUE)
        demuxer->origin = pts == AV_NOPTS_VALUE ? 0 : av_rescale_q(pts, time_base, AV_TIME_BASE_Q);
    const bool first = self->last_pts == AV_NOPTS_VALUE;
    if (pts != AV_NOPTS_VALUE)
        pts -= av_rescale_q(demuxer->origin, AV_TIME_BASE_Q, time_base);
    if (pts == AV_NOPTS_VALUE ||
        (!first && (double)(self->last_pts - pts) * av_q2d(time_base) > jitter_seconds))
        pts = first ? 0 : self->last_pts + self->last_duration;
    else if (!first)
        pts = FFMAX(pts, self->last_pts + 1);
    // Headers that claim a thousand frames a second give durations to match.
    const int64_t shortest = av_rescale_q(1, (AVRational){1, 1000}, time_base);
    if (LF_FRAME_DURATION(frame) <= shortest)
        LF_FRAME_DURATION(frame) =
            FFMAX(first ? av_rescale_q(1, av_inv_q(self->options.frame_rate), time_base)
                        : pts - self->last_pts,
                  1);
    self->last_pts = frame->pts = pts;
    self->last_duration = LF_FRAME_DURATION(frame);
    frame->sample_aspect_ratio =
        av_guess_sample_aspect_ratio(demuxer->input.container, demuxer->video, frame);
    lf_camera_tag_frame(&demuxer->input.camera_colors, frame);
}

// Like avcodec_receive_frame, but it feeds the codec from the replay when it needs input.
static int receive_from_codec(lf_decoder *self, AVFrame *frame)
{
    int status = avcodec_receive_frame(self->codec, frame);
    while (status == AVERROR(EAGAIN) && has_next_packet(&self->replay)) {
        int64_t number = 0;
        AVPacket *packet = next_packet(&self->replay, &number);
        // A device conceals damage in a way of its own, and does not tell.
        status = self->hwaccel && packet && (packet->flags & AV_PKT_FLAG_CORRUPT)
                     ? AVERROR_INVALIDDATA
                     : send_numbered(self, packet, number);
        status = status < 0 ? status : avcodec_receive_frame(self->codec, frame);
    }
    return status == AVERROR_EXIT ? AVERROR_INVALIDDATA : status;
}

static bool is_faulty(int status, const AVFrame *frame)
{
    return status >= 0 ? frame->decode_error_flags || (frame->flags & AV_FRAME_FLAG_CORRUPT)
                       : status != AVERROR(EAGAIN) && status != AVERROR_EOF;
}

static int receive_from_software(lf_decoder *self, AVFrame *frame, lf_error *error)
{
    lf_replay *replay = &self->replay;
    for (;;) {
        const int status = receive_from_codec(self, frame);
        // A replay begins in mid-stream, where references are missing without any damage.
        if (is_faulty(status, frame) && !replay->awaits_anchor)
            lf_damage_add(&self->options.demuxer->damage, last_end(self));
        if (replay->frames <= 0 || (status < 0 && status != AVERROR_EOF))
            return status;
        if (status == AVERROR_EOF || !skip_frame(replay, LF_FRAME_NUMBER(frame))) {
            (void)lf_fail(error, "software cannot take over %s at %.2f s; leave out {{hwaccel}}",
                          name_of(self), last_end(self));
            return AVERROR_EXIT;
        }
    }
}

// Any failure is AVERROR_EXIT.
static int receive_from_hardware(lf_decoder *self, AVFrame *frame, lf_error *error)
{
    const int status = receive_from_codec(self, frame);
    bool ok = self->replay.bytes <= MOST_REPLAY_BYTES ||
              lf_fail(error, "its keyframes are too far apart");
    if (is_faulty(status, frame))
        ok = lf_fail_av(error, status < 0 ? status : AVERROR_INVALIDDATA,
                        "the hardware decoder failed");
    if (ok && status >= 0)
        ok = lf_hwaccel_convert(self->hwaccel, self->codec, self->options.pool, frame, error) &&
             count_frame(&self->replay, LF_FRAME_NUMBER(frame), error);
    return ok ? status : AVERROR_EXIT;
}

int lf_decoder_receive(lf_decoder *decoder, AVFrame *frame, lf_error *error)
{
    int status = decoder->hwaccel ? receive_from_hardware(decoder, frame, error) : 0;
    if (status == AVERROR_EXIT) {
        av_frame_unref(frame);
        if (!hand_over_to_software(decoder, error))
            return AVERROR_EXIT;
    }
    if (!decoder->hwaccel)
        status = decoder->codec ? receive_from_software(decoder, frame, error)
                                : receive_photo(decoder, frame);
    if (status < 0)
        return status;
    if (!check_size(decoder, frame->width, frame->height, error))
        return AVERROR_EXIT;
    stamp_frame(decoder, frame);
    return 0;
}

void lf_decoder_flush(lf_decoder *decoder)
{
    if (decoder->codec)
        avcodec_flush_buffers(decoder->codec);
    av_frame_free(&decoder->photo);
    clear_replay(&decoder->replay);
    decoder->last_pts = AV_NOPTS_VALUE;
}
