#include "media/hardware/hardware_encoder.h"

#include "frame/pool.h"

#include <libavutil/avstring.h>
#include <libavutil/hwcontext.h>
#include <libavutil/opt.h>

// Some drivers' pools cannot grow. An encoder holds a few frames to reorder them.
enum { UPLOAD_SURFACES = 20 };

bool lf_is_vaapi_encoder(const AVCodec *codec)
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
    if (lf_is_vaapi_encoder(codec))
        return is_one_of(codec, "hevc,vp9,av1") ? deep : shallow;
    // NVENC lists the same formats for every codec. Few devices have 10 bits in H.264, and only
    // 4:2:0 is common to all that have HEVC or AV1.
    return !is_nvenc(codec) ? NULL : codec->id == AV_CODEC_ID_H264 ? full : packed;
}

bool lf_hardware_encoder_takes_crf(const AVCodec *codec)
{
    return is_nvenc(codec) || (lf_is_vaapi_encoder(codec) && is_one_of(codec, "h264,hevc,vp9,av1"));
}

bool lf_hardware_encoder_set_crf(AVCodecContext *encoder, double crf)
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

bool lf_hardware_encoder_attach(AVCodecContext *encoder, AVBufferRef *device, lf_error *error)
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

// The same samples, as the device stores them.
static AVFrame *pack(const AVHWFramesContext *surfaces, lf_scaler *scaler, const AVFrame *frame,
                     lf_error *error)
{
    AVFrame *packed = lf_frame_without_data(frame, error);
    if (!packed)
        return NULL;
    packed->format = surfaces->sw_format;
    if (!(av_frame_get_buffer(packed, 0) >= 0 || lf_fail_memory(error)) ||
        !lf_scale(scaler, frame, packed, (lf_rect){0, 0, frame->width, frame->height}, error))
        av_frame_free(&packed);
    return packed;
}

bool lf_hardware_encoder_upload(const AVCodecContext *encoder, lf_scaler *scaler, AVFrame **frame,
                                lf_error *error)
{
    AVBufferRef *surfaces = encoder->hw_frames_ctx;
    if (!surfaces)
        return true;
    AVFrame *packed = pack((const AVHWFramesContext *)surfaces->data, scaler, *frame, error);
    av_frame_free(frame);
    *frame = packed ? lf_frame_without_data(packed, error) : NULL;
    int status = *frame ? av_hwframe_get_buffer(surfaces, *frame, 0) : 0;
    if (*frame && status >= 0)
        status = av_hwframe_transfer_data(*frame, packed, 0);
    av_frame_free(&packed);
    return *frame && (status >= 0 || lf_fail_av(error, status, "cannot upload a frame for %s",
                                                encoder->codec->name));
}
