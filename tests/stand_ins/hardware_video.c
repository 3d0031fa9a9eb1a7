#include "hardware_video.h"

#include <libavcodec/avcodec.h>
#include <libavutil/hwcontext.h>
#include <libavutil/imgutils.h>
#include <libavutil/opt.h>
#include <libswscale/swscale.h>
#include <stdatomic.h>

// A bit of `flags2` that FFmpeg does not use. It marks the decoders that seem to be on the device.
enum { ON_DEVICE = 1 << 27 };

// The program's encoder that seems to be on the device, and what encodes in its place.
static AVCodecContext *_Atomic encoder, *software_encoder;
static atomic_bool lacks_encoder; // the device that was opened last

bool video_call_fails(const char *name)
{
    static atomic_long calls;
    const char *failing = getenv("FAILING_CALL"), *from = getenv("FAILING_FROM");
    return failing && from && strcmp(name, failing) == 0 && ++calls >= strtol(from, NULL, 10);
}

void log_video(const char *format, ...)
{
    const char *path = getenv("VIDEO_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (!log)
        return;
    va_list values;
    va_start(values, format);
    vfprintf(log, format, values);
    va_end(values);
    fclose(log);
}

int av_hwdevice_ctx_create(AVBufferRef **device, enum AVHWDeviceType type, const char *name,
                           AVDictionary *options, int flags)
{
    (void)options, (void)flags;
    const char *present = getenv("VIDEO_DEVICE"), *nodes = getenv("VIDEO_NODES"),
               *encoding = getenv("ENCODING_NODE");
    name = name ? name : "/dev/dri/renderD128";
    lacks_encoder = encoding && strcmp(name, encoding) != 0;
    *device =
        present && av_hwdevice_find_type_by_name(present) == type && (!nodes || strstr(nodes, name))
            ? av_hwdevice_ctx_alloc(type)
            : NULL;
    return *device ? 0 : AVERROR(ENODEV);
}

int av_hwframe_ctx_init(AVBufferRef *surfaces)
{
    (void)surfaces;
    return 0;
}

static enum AVPixelFormat stored_format(const AVBufferRef *surfaces, enum AVPixelFormat otherwise)
{
    return surfaces ? ((const AVHWFramesContext *)surfaces->data)->sw_format : otherwise;
}

int av_hwframe_get_buffer(AVBufferRef *surfaces, AVFrame *frame, int flags)
{
    (void)flags;
    frame->format = stored_format(surfaces, AV_PIX_FMT_NONE);
    const int status = av_frame_get_buffer(frame, 512);
    frame->format = ((const AVHWFramesContext *)surfaces->data)->format;
    frame->hw_frames_ctx = av_buffer_ref(surfaces);
    return status;
}

int av_hwframe_transfer_data(AVFrame *to, const AVFrame *from, int flags)
{
    (void)flags;
    const enum AVPixelFormat format = stored_format(from->hw_frames_ctx, from->format);
    if (video_call_fails(__func__) || format != stored_format(to->hw_frames_ctx, to->format))
        return AVERROR(EIO);
    if (!to->buf[0]) {
        to->width = from->width;
        to->height = from->height;
        av_frame_get_buffer(to, 0);
    }
    av_image_copy(to->data, to->linesize, (const uint8_t **)from->data, from->linesize, format,
                  from->width, from->height);
    return 0;
}

// It is lossless, so that a test sees the frames that it got.
static int open_encoder(AVCodecContext *context)
{
    const enum AVPixelFormat format = stored_format(context->hw_frames_ctx, context->pix_fmt);
    double quality = context->global_quality;
    av_opt_get_double(context->priv_data, "cq", 0, &quality);
    int64_t rc_mode = 0;
    av_opt_get_int(context->priv_data, "rc_mode", 0, &rc_mode);
    const AVOption *constant = av_opt_find(context->priv_data, "CQP", "rc_mode", 0, 0);
    log_video("%s %s quality=%g qscale=%d bit_rate=%d%s\n", av_get_pix_fmt_name(context->pix_fmt),
              av_get_pix_fmt_name(format), quality, !!(context->flags & AV_CODEC_FLAG_QSCALE),
              (int)context->bit_rate,
              constant && constant->default_val.i64 == rc_mode ? " CQP" : "");
    software_encoder = avcodec_alloc_context3(avcodec_find_encoder_by_name("libx264"));
    software_encoder->width = context->width;
    software_encoder->height = context->height;
    software_encoder->time_base = context->time_base;
    software_encoder->pix_fmt = format;
    av_opt_set_int(software_encoder->priv_data, "qp", 0, 0);
    encoder = context;
    return REAL(avcodec_open2)(software_encoder, NULL, NULL);
}

int avcodec_open2(AVCodecContext *context, const AVCodec *codec, AVDictionary **options)
{
    if (codec && av_codec_is_encoder(codec) && (codec->capabilities & AV_CODEC_CAP_HARDWARE))
        return lacks_encoder ? AVERROR(ENOSYS) : open_encoder(context);
    if (context->hw_device_ctx)
        context->flags2 |= ON_DEVICE;
    av_buffer_unref(&context->hw_device_ctx);
    return REAL(avcodec_open2)(context, codec, options);
}

void avcodec_free_context(AVCodecContext **context)
{
    if (*context == encoder) {
        encoder = NULL;
        REAL(avcodec_free_context)(&software_encoder);
    }
    REAL(avcodec_free_context)(context);
}

int avcodec_send_frame(AVCodecContext *context, const AVFrame *frame)
{
    if (context != encoder || !frame)
        return REAL(avcodec_send_frame)(context == encoder ? software_encoder : context, frame);
    if (frame->format != context->pix_fmt)
        return AVERROR(EINVAL);
    AVFrame stored = *frame;
    stored.format = software_encoder->pix_fmt;
    stored.hw_frames_ctx = NULL;
    stored.extended_data = stored.data;
    return REAL(avcodec_send_frame)(software_encoder, &stored);
}

int avcodec_receive_packet(AVCodecContext *context, AVPacket *packet)
{
    return REAL(avcodec_receive_packet)(context == encoder ? software_encoder : context, packet);
}

int avcodec_send_packet(AVCodecContext *context, const AVPacket *packet)
{
    return (context->flags2 & ON_DEVICE) && video_call_fails(__func__)
               ? AVERROR(EIO)
               : REAL(avcodec_send_packet)(context, packet);
}

static void move_to_device(AVFrame *frame, enum AVPixelFormat format, enum AVPixelFormat stored)
{
    AVBufferRef *surfaces = av_buffer_allocz(sizeof(AVHWFramesContext));
    *(AVHWFramesContext *)surfaces->data =
        (AVHWFramesContext){.format = AV_PIX_FMT_CUDA, .sw_format = stored};
    AVFrame *surface = av_frame_alloc();
    av_frame_copy_props(surface, frame);
    surface->width = frame->width;
    surface->height = frame->height;
    av_hwframe_get_buffer(surfaces, surface, 0);
    struct SwsContext *packer = sws_getContext(frame->width, frame->height, format, frame->width,
                                               frame->height, stored, SWS_POINT, NULL, NULL, NULL);
    sws_scale(packer, (const uint8_t *const *)frame->data, frame->linesize, 0, frame->height,
              surface->data, surface->linesize);
    sws_freeContext(packer);
    av_frame_unref(frame);
    av_frame_move_ref(frame, surface);
    av_frame_free(&surface);
    av_buffer_unref(&surfaces);
}

// As with a real device, a format that it does not take comes out in host memory.
int avcodec_receive_frame(AVCodecContext *context, AVFrame *frame)
{
    const int status = REAL(avcodec_receive_frame)(context, frame);
    if (!(context->flags2 & ON_DEVICE) || status < 0)
        return status;
    if (frame->format == AV_PIX_FMT_YUV420P || frame->format == AV_PIX_FMT_YUVJ420P)
        move_to_device(frame, AV_PIX_FMT_YUV420P, AV_PIX_FMT_NV12);
    else if (frame->format == AV_PIX_FMT_YUV420P10)
        move_to_device(frame, AV_PIX_FMT_YUV420P10, AV_PIX_FMT_P010);
    return 0;
}
