#include "media/convert.h"

#include <libavutil/imgutils.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>

enum AVPixelFormat lf_without_implied_range(enum AVPixelFormat format)
{
    switch (format) {
    case AV_PIX_FMT_YUVJ420P:
        return AV_PIX_FMT_YUV420P;
    case AV_PIX_FMT_YUVJ422P:
        return AV_PIX_FMT_YUV422P;
    case AV_PIX_FMT_YUVJ444P:
        return AV_PIX_FMT_YUV444P;
    case AV_PIX_FMT_YUVJ440P:
        return AV_PIX_FMT_YUV440P;
    case AV_PIX_FMT_YUVJ411P:
        return AV_PIX_FMT_YUV411P;
    default:
        return format;
    }
}

static bool has_matrix(const lf_format *format)
{
    return format->planes == 3 && !lf_format_is_rgb(format->pixel_format);
}

static bool configure(lf_scaler *scaler, const lf_format *from, const lf_format *to, lf_rect area)
{
    static const char *const names[] = {"srcw", "srch", "src_format", "src_range",
                                        "dstw", "dsth", "dst_format", "dst_range"};
    const int source_matrix = (int)(has_matrix(from) ? from->matrix : to->matrix);
    const int target_matrix = has_matrix(to) ? (int)to->matrix : source_matrix;
    const int settings[] = {
        from->width,   from->height, lf_without_implied_range(from->pixel_format), from->full_range,
        area.w,        area.h,       lf_without_implied_range(to->pixel_format),   to->full_range,
        source_matrix, target_matrix};
    if (scaler->context && memcmp(settings, scaler->settings, sizeof settings) == 0)
        return true;
    lf_scaler_free(scaler);
    memcpy(scaler->settings, settings, sizeof settings);
    scaler->context = sws_alloc_context();
    if (!scaler->context)
        return false;
    for (size_t i = 0; i < FF_ARRAY_ELEMS(names); i++)
        av_opt_set_int(scaler->context, names[i], settings[i], 0);
    av_opt_set(scaler->context, "sws_flags", "bicubic+accurate_rnd+full_chroma_int+full_chroma_inp",
               0);
    if (sws_init_context(scaler->context, NULL, NULL) < 0) {
        lf_scaler_free(scaler);
        return false;
    }
    sws_setColorspaceDetails(scaler->context, sws_getCoefficients(source_matrix), from->full_range,
                             sws_getCoefficients(target_matrix), to->full_range, 0, 1 << 16,
                             1 << 16);
    return true;
}

bool lf_scale(lf_scaler *scaler, const AVFrame *source, AVFrame *target, lf_rect area,
              lf_error *error)
{
    const lf_format from = lf_format_of(source), to = lf_format_of(target);
    uint8_t *planes[4] = {target->data[0], target->data[1], target->data[2], target->data[3]};
    for (int plane = 0; (area.x || area.y) && plane < to.planes; plane++)
        planes[plane] = lf_sample_address(target, &to, plane, area.x >> (plane ? to.shift_x : 0),
                                          area.y >> (plane ? to.shift_y : 0));
    if (!configure(scaler, &from, &to, area) ||
        sws_scale(scaler->context, (const uint8_t *const *)source->data, source->linesize, 0,
                  source->height, planes, target->linesize) < 0)
        return lf_fail(error, "cannot convert %dx%d %s to %dx%d %s", from.width, from.height,
                       av_get_pix_fmt_name(from.pixel_format), area.w, area.h,
                       av_get_pix_fmt_name(to.pixel_format));
    return true;
}

void lf_scaler_free(lf_scaler *scaler)
{
    sws_freeContext(scaler->context);
    scaler->context = NULL;
}

AVFrame *lf_convert(lf_scaler *scaler, const AVFrame *source, enum AVPixelFormat format,
                    lf_error *error)
{
    AVFrame *target = lf_frame_blank(source, format, error);
    if (!target)
        return NULL;
    target->color_range = AVCOL_RANGE_JPEG;
    if (!lf_scale(scaler, source, target, lf_frame_bounds(source), error))
        av_frame_free(&target);
    return target;
}

void lf_copy_picture_tags(AVFrame *frame, const AVFrame *from)
{
    frame->color_range = from->color_range;
    frame->colorspace = from->colorspace;
    frame->color_primaries = from->color_primaries;
    frame->color_trc = from->color_trc;
    frame->chroma_location = from->chroma_location;
    frame->sample_aspect_ratio = from->sample_aspect_ratio;
}

void lf_clear_frame(AVFrame *frame)
{
    const ptrdiff_t strides[4] = {frame->linesize[0], frame->linesize[1], frame->linesize[2]};
    av_image_fill_black(frame->data, strides, frame->format,
                        lf_format_of(frame).full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG,
                        frame->width, frame->height);
}

enum { TABLE_SIZE = 4096 };

// Light is in units of reference white, 203 nits (ITU-R BT.2408).
static const float white_nits = 203;

static float pq_light(float signal)
{
    const float root = powf(signal, 1 / 78.84375f);
    return powf(fmaxf(root - 0.8359375f, 0) / (18.8515625f - 18.6875f * root), 1 / 0.1593017578f) *
           10000 / white_nits;
}

// For a display of 1000 nits, with its gamma applied to each channel alone.
static float hlg_light(float signal)
{
    const float scene = signal <= 0.5f
                            ? signal * signal / 3
                            : (expf((signal - 0.55991073f) / 0.17883277f) + 0.28466892f) / 12;
    return powf(scene, 1.2f) * 1000 / white_nits;
}

static void map_pixel(uint8_t *out, const float light[3], const uint8_t *encoded)
{
    static const float to_709[3][3] = {{1.6605f, -0.5876f, -0.0728f},
                                       {-0.1246f, 1.1329f, -0.0083f},
                                       {-0.0182f, -0.1006f, 1.1187f}};
    float rgb[3];
    for (int i = 0; i < 3; i++)
        rgb[i] =
            FFMAX(to_709[i][0] * light[0] + to_709[i][1] * light[1] + to_709[i][2] * light[2], 0);
    // The curve is linear up to one half, and then flattens. One scale for all keeps the hue.
    const float peak = FFMAX3(rgb[0], rgb[1], rgb[2]);
    const float scale = peak > 0.5f ? (1 - 0.25f / peak) / peak : 1;
    for (int i = 0; i < 3; i++)
        out[i] = encoded[(int)(sqrtf(rgb[i] * scale) * (TABLE_SIZE - 1) + 0.5f)];
}

AVFrame *lf_tone_map(lf_scaler *scaler, const AVFrame *frame, lf_error *error)
{
    AVFrame *result = lf_convert(scaler, frame, AV_PIX_FMT_RGB48, error);
    if (!result)
        return NULL;
    float light[TABLE_SIZE];
    uint8_t encoded[TABLE_SIZE]; // by the square root of the light
    for (int i = 0; i < TABLE_SIZE; i++) {
        const float value = (float)i / (TABLE_SIZE - 1);
        light[i] = frame->color_trc == AVCOL_TRC_SMPTE2084 ? pq_light(value) : hlg_light(value);
        encoded[i] = (uint8_t)lrintf(255 * powf(value, 2 / 2.2f));
    }
    // In place: each row shrinks into its own first half.
    for (int y = 0; y < result->height; y++) {
        uint8_t *out = result->data[0] + (ptrdiff_t)y * result->linesize[0];
        const uint16_t *in = (const uint16_t *)out;
        for (int x = 0; x < result->width; x++, in += 3, out += 3)
            map_pixel(out, (const float[]){light[in[0] >> 4], light[in[1] >> 4], light[in[2] >> 4]},
                      encoded);
    }
    result->format = AV_PIX_FMT_RGB24;
    result->colorspace = AVCOL_SPC_RGB;
    result->color_primaries = AVCOL_PRI_BT709;
    result->color_trc = AVCOL_TRC_BT709;
    return result;
}

static double pq_signal(double light)
{
    const double power = pow(fmin(light * white_nits / 10000, 1), 0.1593017578);
    return pow((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power), 78.84375);
}

static double hlg_signal(double light)
{
    const double scene = pow(fmin(light * white_nits / 1000, 1), 1 / 1.2);
    return scene <= 1.0 / 12 ? sqrt(3 * scene)
                             : 0.17883277 * log(12 * scene - 0.28466892) + 0.55991073;
}

void lf_color_to_hdr(double rgb[3], enum AVColorTransferCharacteristic transfer,
                     bool was_tone_mapped)
{
    static const double to_2020[3][3] = {
        {0.6274, 0.3293, 0.0433}, {0.0691, 0.9195, 0.0114}, {0.0164, 0.0880, 0.8956}};
    double light[3];
    for (int i = 0; i < 3; i++)
        light[i] = pow(av_clipd(rgb[i], 0, 1), was_tone_mapped ? 2.2 : 2.4);
    const double peak = fmin(FFMAX3(light[0], light[1], light[2]), 0.99);
    const double scale = was_tone_mapped && peak > 0.5 ? 0.25 / (1 - peak) / peak : 1;
    for (int i = 0; i < 3; i++)
        rgb[i] = (transfer == AVCOL_TRC_SMPTE2084 ? pq_signal : hlg_signal)(
            scale *
            (to_2020[i][0] * light[0] + to_2020[i][1] * light[1] + to_2020[i][2] * light[2]));
}
