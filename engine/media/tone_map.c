#include "media/tone_map.h"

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
    // Straight up to a half, then ever flatter; scaling all channels alike keeps the hue.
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
