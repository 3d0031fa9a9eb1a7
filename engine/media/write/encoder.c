#include "media/write/encoder.h"

#include "core/setting_names.h"
#include "media/camera/camera.h"
#include "media/compat.h"
#include "media/hardware/hwaccel.h"
#include "media/read/image.h"

#include <libavutil/avstring.h>
#include <libavutil/hwcontext.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <sys/stat.h>

// Some drivers' pools cannot grow. An encoder holds a few frames to reorder them.
enum { UPLOAD_SURFACES = 20 };

// Its encoders take frames only from a device.
static bool is_vaapi(const AVCodec *codec)
{
    return av_match_name(codec->wrapper_name, "vaapi");
}

static bool is_nvenc(const AVCodec *codec)
{
    return av_match_name(codec->wrapper_name, "nvenc");
}

static bool is_one_of(const AVCodec *codec, const char *families)
{
    return av_match_name(avcodec_get_name(codec->id), families);
}

const enum AVPixelFormat *lf_hardware_encoder_formats(const AVCodec *codec)
{
    static const enum AVPixelFormat shallow[] = {AV_PIX_FMT_YUV420P, AV_PIX_FMT_NONE},
                                    deep[] = {AV_PIX_FMT_YUV420P, AV_PIX_FMT_YUV420P10,
                                              AV_PIX_FMT_NONE},
                                    packed[] = {AV_PIX_FMT_YUV420P, AV_PIX_FMT_P010,
                                                AV_PIX_FMT_NONE},
                                    full[] = {AV_PIX_FMT_YUV420P, AV_PIX_FMT_YUV444P,
                                              AV_PIX_FMT_NONE};
    if (is_vaapi(codec))
        return is_one_of(codec, "hevc,vp9,av1") ? deep : shallow;
    // NVENC lists the same formats for every codec. Few devices have 10 bits in H.264, and only
    // 4:2:0 is common to all that have HEVC or AV1.
    return !is_nvenc(codec) ? NULL : codec->id == AV_CODEC_ID_H264 ? full : packed;
}

// Whether it is a hardware encoder with a setting that can stand for a CRF.
static bool device_takes_crf(const AVCodec *codec)
{
    return is_nvenc(codec) || (is_vaapi(codec) && is_one_of(codec, "h264,hevc,vp9,av1"));
}

// False if it does not take that value.
static bool set_device_crf(AVCodecContext *encoder, double crf)
{
    const AVCodec *codec = encoder->codec;
    // To both, a quality of 0 means that none is set.
    if (is_nvenc(codec))
        return (crf == 0 ? av_opt_set(encoder->priv_data, "tune", "lossless", 0)
                         : av_opt_set_double(encoder->priv_data, "cq", crf, 0)) >= 0;
    // The quantisers of VP9 and AV1 go up to 255.
    const bool is_wide = is_one_of(codec, "vp9,av1");
    encoder->global_quality = (int)lround(is_wide ? 4 * crf : crf);
    // Left to itself, FFmpeg prefers ICQ, and clips the quality to 51 for that.
    return encoder->global_quality > 0 && (is_wide || encoder->global_quality <= 51) &&
           av_opt_set(encoder->priv_data, "rc_mode", "CQP", 0) >= 0;
}

// Makes room for frames on the VA-API device. The encoder's size and format must be set.
static bool attach_surfaces(AVCodecContext *encoder, AVBufferRef *device, lf_error *error)
{
    encoder->hw_frames_ctx = av_hwframe_ctx_alloc(device);
    if (!encoder->hw_frames_ctx)
        return lf_fail_memory(error);
    AVHWFramesContext *surfaces = (AVHWFramesContext *)encoder->hw_frames_ctx->data;
    surfaces->sw_format =
        encoder->pix_fmt == AV_PIX_FMT_YUV420P10 ? AV_PIX_FMT_P010 : AV_PIX_FMT_NV12;
    surfaces->format = encoder->pix_fmt = AV_PIX_FMT_VAAPI;
    surfaces->width = encoder->width;
    surfaces->height = encoder->height;
    surfaces->initial_pool_size = UPLOAD_SURFACES;
    const int status = av_hwframe_ctx_init(encoder->hw_frames_ctx);
    return status >= 0 || lf_fail_av(error, status, "the VA-API device has no frames of %dx%d",
                                     encoder->width, encoder->height);
}

bool lf_hardware_encoder_upload(const AVCodecContext *encoder, lf_scaler *scaler, AVFrame **frame,
                                lf_error *error)
{
    AVBufferRef *surfaces = encoder->hw_frames_ctx;
    if (!surfaces)
        return true;
    // The device stores the same samples as NV12 or P010.
    AVFrame *packed =
        lf_frame_blank(*frame, ((const AVHWFramesContext *)surfaces->data)->sw_format, error);
    if (packed && !lf_scale(scaler, *frame, packed, lf_frame_bounds(packed), error))
        av_frame_free(&packed);
    av_frame_free(frame);
    *frame = packed ? lf_frame_without_data(packed, error) : NULL;
    int status = *frame ? av_hwframe_get_buffer(surfaces, *frame, 0) : 0;
    if (*frame && status >= 0)
        status = av_hwframe_transfer_data(*frame, packed, 0);
    av_frame_free(&packed);
    return *frame && (status >= 0 || lf_fail_av(error, status, "cannot upload a frame for %s",
                                                encoder->codec->name));
}

static const struct {
    const char *extensions, *container;
    enum AVCodecID codec;
} kinds[] = {
    {"mp4,m4v", "mp4", AV_CODEC_ID_H264},
    {"mov", "mov", AV_CODEC_ID_H264},
    {"mkv", "matroska", AV_CODEC_ID_H264},
    {"webm", "webm", AV_CODEC_ID_VP9},
    {"ts", "mpegts", AV_CODEC_ID_H264},
    {"gif", "gif", AV_CODEC_ID_GIF},
    {"y4m", "yuv4mpegpipe", AV_CODEC_ID_WRAPPED_AVFRAME},
    {"png", NULL, AV_CODEC_ID_PNG},
    {"jpg,jpeg", NULL, AV_CODEC_ID_MJPEG},
    {"pgm", NULL, AV_CODEC_ID_PGM},
    {"ppm", NULL, AV_CODEC_ID_PPM},
    {"bmp", NULL, AV_CODEC_ID_BMP},
};

static bool holds(const lf_output_kind *kind, enum AVCodecID codec)
{
    const AVOutputFormat *container = kind->container;
    if (kind->codec && kind->codec->id == codec)
        return true;
    if (!container || container->audio_codec == AV_CODEC_ID_NONE)
        return false;
    // A transport stream takes anything, as data that no player shows.
    if (strcmp(container->name, "mpegts") == 0)
        return av_match_name(avcodec_get_name(codec),
                             "h264,hevc,vvc,mpeg1video,mpeg2video,mpeg4,dirac");
    if (strcmp(container->name, "mov") == 0 &&
        av_match_name(avcodec_get_name(codec), "vp8,vp9,av1"))
        return false;
    // Matroska and QuickTime also take whatever AVI has a tag for.
    return avformat_query_codec(container, codec, FF_COMPLIANCE_NORMAL) != 0 ||
           (av_match_name(container->name, "matroska,mov") &&
            av_codec_get_tag(
                (const struct AVCodecTag *const[]){avformat_get_riff_video_tags(), NULL}, codec)) ||
           (strcmp(container->name, "matroska") == 0 && codec == AV_CODEC_ID_PRORES);
}

static bool fail_codec(const char *name, const char *path, const lf_output_kind *kind,
                       lf_error *error)
{
    static const enum AVCodecID usual[] = {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC,   AV_CODEC_ID_VP9,
                                           AV_CODEC_ID_AV1,  AV_CODEC_ID_PRORES, AV_CODEC_ID_FFV1};
    char others[128] = "";
    for (size_t i = 0; i < FF_ARRAY_ELEMS(usual); i++)
        if (holds(kind, usual[i]) && avcodec_find_encoder(usual[i]))
            av_strlcatf(others, sizeof others, "%s%s", others[0] ? ", " : "it takes ",
                        avcodec_get_name(usual[i]));
    return lf_fail_usage(
        error, "%s cannot hold %s; %s", path, name,
        others[0] ? others : lf_spell_settings("leave out {{codec}}, or write a .mkv file").text);
}

static bool choose_named_codec(const char *name, const char *path, lf_output_kind *kind,
                               lf_error *error)
{
    const AVCodec *codec = avcodec_find_encoder_by_name(name);
    const AVCodecDescriptor *family =
        avcodec_descriptor_get_by_name(strcmp(name, "h265") == 0 ? "hevc" : name);
    codec = codec || !family ? codec : avcodec_find_encoder(family->id);
    if (!codec || codec->type != AVMEDIA_TYPE_VIDEO)
        return lf_fail_usage(error,
                             "unknown video codec '%s'; try h264, hevc, vp9, av1, ffv1, or an "
                             "encoder from 'ffmpeg -encoders'",
                             name);
    if (!holds(kind, codec->id))
        return fail_codec(name, path, kind, error);
    kind->codec = codec;
    return true;
}

bool lf_output_takes_copy(const lf_output_kind *kind)
{
    return kind->container && av_match_name(kind->container->name, "mp4,mov,matroska");
}

bool lf_output_kind_of(const char *path, const lf_encoder_options *options, lf_output_kind *kind,
                       lf_error *error)
{
    if (lf_is_video_device(path)) {
        *kind = (lf_output_kind){.codec = avcodec_find_encoder(AV_CODEC_ID_RAWVIDEO),
                                 .is_camera = true};
        return (!options->codec && !options->has_crf && !options->settings) ||
               lf_fail_usage(
                   error,
                   "%s takes raw frames, so no {{codec}}, {{crf}} or {{encoder_option}} applies",
                   path);
    }
    struct stat status;
    const bool is_stream =
        strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
    char known[128] = "";
    size_t index = 0;
    for (; index < FF_ARRAY_ELEMS(kinds) && !av_match_ext(path, kinds[index].extensions); index++)
        av_strlcatf(known, sizeof known, "%s%s", index ? "," : "", kinds[index].extensions);
    if (index == FF_ARRAY_ELEMS(kinds) && is_stream)
        return lf_output_kind_of(".y4m", options, kind, error);
    if (index == FF_ARRAY_ELEMS(kinds))
        return lf_fail_usage(
            error, "cannot tell the format of %s from its extension; use one of %s", path, known);
    *kind = (lf_output_kind){
        .container =
            kinds[index].container ? av_guess_format(kinds[index].container, NULL, NULL) : NULL,
        .codec = avcodec_find_encoder(kinds[index].codec),
        .is_sequence = !kinds[index].container && av_filename_number_test(av_basename(path)),
    };
    if (lf_wants_copy(options))
        return lf_output_takes_copy(kind) ||
               lf_fail_usage(error, "{{codec}} copy needs an .mp4, .mov or .mkv file to write");
    if (options->codec)
        return choose_named_codec(options->codec, path, kind, error);
    return kind->codec ||
           lf_fail(error, "this FFmpeg has no %s encoder; choose another with {{codec}}",
                   avcodec_get_name(kinds[index].codec));
}

static bool has_setting(AVCodecContext *encoder, const char *name)
{
    return encoder->codec->priv_class && av_opt_find(encoder->priv_data, name, NULL, 0, 0);
}

static bool set_quality(AVCodecContext *encoder, const lf_encoder_options *options, bool live,
                        lf_error *error)
{
    const enum AVCodecID id = encoder->codec_id;
    const bool h26x = id == AV_CODEC_ID_H264 || id == AV_CODEC_ID_HEVC;
    const bool wants_bit_rate = av_dict_get(options->settings, "b", NULL, 0) && !options->has_crf;
    const bool on_device = device_takes_crf(encoder->codec);
    if ((on_device || has_setting(encoder, "crf")) && !wants_bit_rate) {
        const double crf = options->has_crf ? options->crf : h26x ? 18 : 28;
        encoder->bit_rate = 0;
        if (on_device ? !set_device_crf(encoder, crf)
                      : av_opt_set_double(encoder->priv_data, "crf", crf, 0) < 0)
            return lf_fail_usage(error, "%s does not take {{crf}} %g", encoder->codec->name, crf);
    } else if (options->has_crf) {
        return lf_fail_usage(error, "{{crf}} does not apply to %s", encoder->codec->name);
    } else if (!wants_bit_rate) {
        encoder->flags |= AV_CODEC_FLAG_QSCALE;
        encoder->global_quality = 2 * FF_QP2LAMBDA;
    }
    // At this quality, x264's slower presets make no smaller file; see docs/measurements.md.
    if (av_strstart(encoder->codec->name, live ? "libx26" : "libx264", NULL))
        av_opt_set(encoder->priv_data, "preset", "veryfast", 0);
    if (options->holds_nothing_back && av_strstart(encoder->codec->name, "libx26", NULL))
        av_opt_set(encoder->priv_data, "tune", "zerolatency", 0);
    if (has_setting(encoder, "x265-params"))
        av_opt_set(encoder->priv_data, "x265-params", "log-level=none", 0);
    if (id == AV_CODEC_ID_VP9 && has_setting(encoder, "row-mt")) {
        av_opt_set_int(encoder->priv_data, "row-mt", 1, 0);
        av_opt_set_int(encoder->priv_data, "cpu-used", live ? 8 : 4, 0);
    }
    return true;
}

static bool apply_settings(AVCodecContext *encoder, const AVDictionary *settings, lf_error *error)
{
    for (const AVDictionaryEntry *entry = NULL;
         (entry = av_dict_get(settings, "", entry, AV_DICT_IGNORE_SUFFIX));) {
        const int status = av_opt_set(encoder, entry->key, entry->value, AV_OPT_SEARCH_CHILDREN);
        if (status < 0)
            return lf_fail_usage(error, "%s does not take %s=%s; see 'ffmpeg -h encoder=%s'",
                                 encoder->codec->name, entry->key, entry->value,
                                 encoder->codec->name);
    }
    return true;
}

// `device` is VA-API's, or null.
static AVCodecContext *open_on(AVBufferRef *device, const lf_output_kind *kind,
                               const lf_encoder_options *options, const AVFrame *prototype,
                               AVRational time_base, AVRational frame_rate, bool live,
                               lf_error *error)
{
    AVCodecContext *encoder = avcodec_alloc_context3(kind->codec);
    if (!encoder) {
        (void)lf_fail_memory(error);
        return NULL;
    }
    encoder->width = prototype->width;
    encoder->height = prototype->height;
    encoder->pix_fmt = kind->codec->id == AV_CODEC_ID_GIF ? AV_PIX_FMT_PAL8 : prototype->format;
    encoder->time_base = time_base;
    encoder->framerate = frame_rate;
    encoder->sample_aspect_ratio = prototype->sample_aspect_ratio;
    encoder->color_range = prototype->color_range;
    encoder->colorspace = prototype->colorspace;
    encoder->color_primaries = prototype->color_primaries;
    encoder->color_trc = prototype->color_trc;
    encoder->chroma_sample_location = prototype->chroma_location;
    encoder->field_order = lf_field_order(prototype);
    encoder->thread_count = 0;
    if (encoder->field_order != AV_FIELD_PROGRESSIVE && kind->codec->id == AV_CODEC_ID_H264 &&
        prototype->height % 4 == 0 && !(kind->codec->capabilities & AV_CODEC_CAP_HARDWARE))
        encoder->flags |= AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME;
    if (kind->container && (kind->container->flags & AVFMT_GLOBALHEADER))
        encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    bool ok = set_quality(encoder, options, live, error) &&
              apply_settings(encoder, options->settings, error) &&
              (!device || attach_surfaces(encoder, device, error));
    const int status = ok ? avcodec_open2(encoder, kind->codec, NULL) : 0;
    if (status < 0)
        ok = lf_fail_av(error, status,
                        "%s cannot encode %dx%d %s with these settings ({{verbose}} shows why)",
                        kind->codec->name, prototype->width, prototype->height,
                        av_get_pix_fmt_name(prototype->format));
    if (!ok)
        avcodec_free_context(&encoder);
    return encoder;
}

AVCodecContext *lf_encoder_open(const lf_output_kind *kind, const lf_encoder_options *options,
                                const AVFrame *prototype, AVRational time_base,
                                AVRational frame_rate, bool live, lf_error *error)
{
    if (!is_vaapi(kind->codec))
        return open_on(NULL, kind, options, prototype, time_base, frame_rate, live, error);
    int node = 0;
    AVBufferRef *device = lf_open_next_vaapi_device(&node);
    if (!device)
        (void)lf_fail(error, "%s needs a VA-API device, and none can be opened", kind->codec->name);
    // The GPUs of one machine often differ in what they can encode.
    AVCodecContext *encoder = NULL;
    while (device) {
        encoder = open_on(device, kind, options, prototype, time_base, frame_rate, live, error);
        av_buffer_unref(&device);
        if (!encoder)
            device = lf_open_next_vaapi_device(&node);
    }
    return encoder;
}

bool lf_encode(AVCodecContext *encoder, const AVFrame *frame, lf_packet_consumer *consume,
               void *context, lf_error *error)
{
    AVPacket *packet = av_packet_alloc();
    int status = packet ? avcodec_send_frame(encoder, frame) : AVERROR(ENOMEM);
    bool ok = true;
    while (ok && status >= 0) {
        status = avcodec_receive_packet(encoder, packet);
        ok = status < 0 || consume(context, packet, error);
    }
    av_packet_free(&packet);
    return ok && (status == AVERROR(EAGAIN) || status == AVERROR_EOF ||
                  lf_fail_av(error, status, "the %s encoder failed", encoder->codec->name));
}

enum { THUMBNAIL_QUANTISER = 4 };

static AVPacket *encode_jpeg(AVFrame *picture, lf_error *error)
{
    const AVCodec *codec = avcodec_find_encoder(AV_CODEC_ID_MJPEG);
    AVCodecContext *context = codec ? avcodec_alloc_context3(codec) : NULL;
    AVPacket *packet = av_packet_alloc();
    int status = !codec ? AVERROR_ENCODER_NOT_FOUND : AVERROR(ENOMEM);
    if (context && packet) {
        context->width = picture->width;
        context->height = picture->height;
        context->pix_fmt = picture->format = AV_PIX_FMT_YUVJ444P;
        context->color_range = AVCOL_RANGE_JPEG;
        context->time_base = (AVRational){1, 1};
        context->flags |= AV_CODEC_FLAG_QSCALE;
        context->thread_count = 1;
        picture->quality = THUMBNAIL_QUANTISER * FF_QP2LAMBDA;
        if ((status = avcodec_open2(context, codec, NULL)) >= 0 &&
            (status = avcodec_send_frame(context, picture)) >= 0)
            status = avcodec_receive_packet(context, packet);
    }
    avcodec_free_context(&context);
    if (status < 0) {
        lf_set_av_error(error, status, "cannot make a thumbnail");
        av_packet_free(&packet);
    }
    return packet;
}

AVPacket *lf_jpeg_thumbnail(const AVFrame *frame, lf_rect part, lf_size size, lf_error *error)
{
    const lf_format format = lf_format_of(frame);
    AVFrame *cut = av_frame_clone(frame);
    AVFrame *small =
        cut || lf_fail_memory(error) ? lf_new_image(size.width, size.height, error) : NULL;
    AVFrame *picture = NULL;
    lf_scaler scaler = {0};
    if (small) {
        for (int plane = 0; plane < format.planes; plane++)
            cut->data[plane] =
                lf_sample_address(frame, &format, plane, part.x >> (plane ? format.shift_x : 0),
                                  part.y >> (plane ? format.shift_y : 0));
        cut->width = part.w;
        cut->height = part.h;
        cut->colorspace = format.matrix;
        small->colorspace = AVCOL_SPC_BT470BG;
        if (lf_scale(&scaler, cut, small, lf_frame_bounds(small), error))
            picture = lf_convert(&scaler, small, AV_PIX_FMT_YUV444P, error);
    }
    AVPacket *packet = picture ? encode_jpeg(picture, error) : NULL;
    lf_scaler_free(&scaler);
    av_frame_free(&picture);
    av_frame_free(&small);
    av_frame_free(&cut);
    return packet;
}
