#include "filter/layer.h"

#include "core/memory.h"
#include "media/convert.h"
#include "media/read/image.h"

#include <libavutil/imgutils.h>
#include <libavutil/intreadwrite.h>

// A device's work items read whole blocks.
enum { SLACK_BYTES = 64 };

static int place_along(int side, int distance, int length, int room)
{
    return (room - length) * side / 2 + (side == 2 ? -distance : distance);
}

lf_rect lf_place(lf_placement placement, lf_size size, lf_rect within)
{
    return (lf_rect){
        within.x + place_along(placement.anchor % 3, placement.x, size.width, within.w),
        within.y + place_along(placement.anchor / 3, placement.y, size.height, within.h),
        size.width, size.height};
}

bool lf_layer_style_equal(const lf_layer_style *a, const lf_layer_style *b)
{
    // Of the place, only its phase on the chroma grid matters.
    return a->kind == b->kind && a->may_be_backdrop == b->may_be_backdrop && a->scale == b->scale &&
           a->opacity == b->opacity && a->placement.anchor == b->placement.anchor &&
           !((a->placement.x ^ b->placement.x) & 1) && !((a->placement.y ^ b->placement.y) & 1);
}

static uint8_t *pixel_in(const AVFrame *image, int x, int y)
{
    return image->data[0] + (ptrdiff_t)y * image->linesize[0] + (ptrdiff_t)4 * x;
}

// Colour is multiplied by alpha, or that of transparent pixels would seep into their neighbours.
static AVFrame *premultiplied(const AVFrame *image, lf_rect part, lf_size size, lf_error *error)
{
    AVFrame *whole = lf_new_image(part.w, part.h, error);
    for (int y = 0; whole && y < part.h; y++) {
        const uint8_t *restrict in = pixel_in(image, part.x, part.y + y);
        uint8_t *restrict out = pixel_in(whole, 0, y);
        for (int x = 0; x < 4 * part.w; x += 4) {
            for (int i = 0; i < 3; i++)
                out[x + i] = (uint8_t)((uint16_t)(in[x + i] * in[x + 3] + 127) / 255);
            out[x + 3] = in[x + 3];
        }
    }
    if (!whole || (size.width == part.w && size.height == part.h))
        return whole;
    lf_scaler scaler = {0};
    AVFrame *scaled = lf_new_image(size.width, size.height, error);
    if (scaled && !lf_scale(&scaler, whole, scaled, lf_frame_bounds(scaled), error))
        av_frame_free(&scaled);
    lf_scaler_free(&scaler);
    av_frame_free(&whole);
    return scaled;
}

typedef struct {
    const AVFrame *image; // premultiplied
    const lf_format *format;
    const lf_layer_style *style;
    const lf_prepared *layer;
    float red_weight, blue_weight;
} painter;

typedef struct {
    float red, luma, blue; // from 0 to 1
    float alpha;           // to 255
} paint;

// The mean of an area of the layer. Where the picture ends inside it, a backdrop stays opaque.
static inline paint paint_in(const painter *self, lf_rect area)
{
    const lf_rect content = self->layer->content, part = lf_rect_intersect(area, content);
    int sums[4] = {0};
    for (int y = part.y; y < part.y + part.h; y++)
        for (int x = part.x; x < part.x + part.w; x++)
            for (int i = 0; i < 4; i++)
                sums[i] += pixel_in(self->image, x - content.x, y - content.y)[i];
    const int alpha = self->style->kind == LF_LAYER_BACKDROP ? 255 * part.w * part.h : sums[3];
    const float share = 1.0F / (float)FFMAX(alpha, 1);
    const float red = (float)FFMIN(sums[0], alpha) * share,
                green = (float)FFMIN(sums[1], alpha) * share,
                blue = (float)FFMIN(sums[2], alpha) * share;
    // A layer as large as a frame of odd size ends with it: the missing pixels beside its last
    // chroma do not count as transparent.
    const lf_rect frame = {0, 0, content.w == self->format->width ? content.x + content.w : INT_MAX,
                           content.h == self->format->height ? content.y + content.h : INT_MAX};
    const int count = FFMAX((int)lf_rect_area(lf_rect_intersect(area, frame)), 1);
    return (paint){red,
                   green + self->red_weight * (red - green) + self->blue_weight * (blue - green),
                   blue, (float)alpha * (float)self->style->opacity / (float)count};
}

static inline void put_sample(const painter *self, int index, float value)
{
    const int whole = FFMIN((int)(value + 0.5F), 2 * self->format->neutral - 1);
    lf_write_sample(self->layer->data->data, self->format->sample_size, index, whole);
}

static void paint_planes(const painter *self)
{
    const lf_format *format = self->format;
    const int width = self->layer->shape[0], height = self->layer->shape[1], size = width * height;
    const float black = (float)format->black, span = (float)format->white - black;
    for (int y = 0, i = 0; y < height; y++) {
        for (int x = 0; x < width; x++, i++) {
            const paint own = paint_in(self, (lf_rect){x, y, 1, 1});
            put_sample(self, i, black + span * own.luma);
            put_sample(self, size + i, own.alpha);
        }
    }
    const int across = 1 << format->shift_x, down = 1 << format->shift_y,
              count = size / across / down;
    const float neutral = (float)format->neutral, swing = (float)lf_chroma_swing(format) / 2;
    const float to_u = swing / (1 - self->blue_weight), to_v = swing / (1 - self->red_weight);
    for (int y = 0, i = 2 * size; y < height; y += down) {
        for (int x = 0; x < width; x += across, i++) {
            const paint own = paint_in(self, (lf_rect){x, y, across, down});
            put_sample(self, i, neutral + to_u * (own.blue - own.luma));
            put_sample(self, i + count, neutral + to_v * (own.red - own.luma));
            put_sample(self, i + 2 * count, own.alpha);
        }
    }
}

bool lf_layer_allocate(lf_size size, lf_rect content, const lf_format *format, lf_prepared *result,
                       lf_error *error)
{
    const size_t pixels = (size_t)size.width * (size_t)size.height;
    const size_t samples = 2 * pixels + 3 * (pixels >> format->shift_x >> format->shift_y);
    *result = (lf_prepared){av_buffer_allocz(samples * (size_t)format->sample_size + SLACK_BYTES),
                            {size.width, size.height},
                            content};
    return result->data || lf_fail_memory(error);
}

// `spot` is where the premultiplied image lies in the frame.
static bool paint_layer(const AVFrame *image, lf_rect spot, const lf_format *format,
                        const lf_layer_style *style, lf_prepared *result, lf_error *error)
{
    const lf_rect content = {spot.x & format->shift_x, spot.y & format->shift_y, spot.w, spot.h};
    if (!lf_layer_allocate(lf_rect_size(lf_rect_to_grid(content, format, false)), content, format,
                           result, error))
        return false;
    double red = 0, blue = 0;
    lf_matrix_weights(format->matrix, &red, &blue);
    paint_planes(&(painter){image, format, style, result, (float)red, (float)blue});
    return true;
}

static bool copy_bytes(const AVFrame *image, lf_prepared *result, lf_error *error)
{
    const int row = 4 * image->width;
    *result = (lf_prepared){.data = av_buffer_alloc((size_t)row * (size_t)image->height),
                            .shape = {image->width, image->height}};
    if (result->data)
        av_image_copy_plane(result->data->data, row, image->data[0], image->linesize[0], row,
                            image->height);
    return result->data || lf_fail_memory(error);
}

static lf_size scaled_size(lf_size size, double factor)
{
    return (lf_size){FFMAX((int)lround(size.width * factor), 1),
                     FFMAX((int)lround(size.height * factor), 1)};
}

static bool is_opaque(const AVFrame *image)
{
    uint8_t common = 255;
    for (int y = 0; y < image->height; y++)
        for (int x = 0; x < image->width; x++)
            common &= pixel_in(image, x, y)[3];
    return common == 255;
}

bool lf_layer_make(const AVFrame *image, const lf_format *format, const lf_layer_style *style,
                   lf_prepared *result, lf_error *error)
{
    if (style->kind == LF_LAYER_RGBA)
        return copy_bytes(image, result, error);
    const lf_rect frame = lf_format_bounds(format);
    lf_rect part = {0, 0, image->width, image->height}, spot = frame;
    if (style->kind == LF_LAYER_PLACED && !(style->may_be_backdrop && is_opaque(image))) {
        spot = lf_place(style->placement, scaled_size(lf_rect_size(part), style->scale), frame);
    } else {
        const double fit = fmin((double)part.w / frame.w, (double)part.h / frame.h);
        part = lf_place((lf_placement){.anchor = 4}, scaled_size(lf_rect_size(frame), fit), part);
    }
    AVFrame *ready = premultiplied(image, part, lf_rect_size(spot), error);
    const bool ok = ready && paint_layer(ready, spot, format, style, result, error);
    av_frame_free(&ready);
    return ok;
}

bool lf_layer_of_color(uint32_t color, const lf_format *format, lf_layer_kind kind,
                       lf_prepared *result, lf_error *error)
{
    const bool is_rgba = kind == LF_LAYER_RGBA;
    const lf_rect spot = {0, 0, is_rgba ? 1 : format->width, is_rgba ? 1 : 1 << format->shift_y};
    AVFrame *image = lf_new_image(spot.w, spot.h, error);
    for (int i = 0; image && i < spot.w * spot.h; i++)
        AV_WB32(pixel_in(image, i % spot.w, i / spot.w), color << 8 | 255);
    const lf_layer_style style = {.kind = LF_LAYER_BACKDROP, .opacity = 1};
    const bool ok = image && (is_rgba ? copy_bytes(image, result, error)
                                      : paint_layer(image, spot, format, &style, result, error));
    av_frame_free(&image);
    return ok;
}
