#include "media/write/thumbnail.h"

#include "media/read/image.h"
#include "media/scaler.h"

#include <libavcodec/avcodec.h>

enum { QUANTISER = 4 };

static AVPacket *encode(AVFrame *picture, lf_error *error)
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
        picture->quality = QUANTISER * FF_QP2LAMBDA;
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
        if (lf_scale(&scaler, cut, small, (lf_rect){0, 0, size.width, size.height}, error))
            picture = lf_convert(&scaler, small, AV_PIX_FMT_YUV444P, error);
    }
    AVPacket *packet = picture ? encode(picture, error) : NULL;
    lf_scaler_free(&scaler);
    av_frame_free(&picture);
    av_frame_free(&small);
    av_frame_free(&cut);
    return packet;
}
