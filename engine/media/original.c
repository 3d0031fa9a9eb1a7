#include "media/original.h"

#include <libavutil/pixdesc.h>
#include <stdlib.h>

typedef struct {
    AVFrame *original;
    uint8_t *touches;
} attachment;

static void free_attachment(void *opaque, uint8_t *data)
{
    (void)opaque;
    attachment *self = (attachment *)data;
    av_frame_free(&self->original);
    free(self->touches);
    free(self);
}

bool lf_frame_set_original(AVFrame *frame, AVFrame *original, uint8_t *touches, lf_error *error)
{
    attachment *self = original ? malloc(sizeof *self) : NULL;
    AVBufferRef *buffer =
        self ? av_buffer_create((uint8_t *)self, sizeof *self, free_attachment, NULL, 0) : NULL;
    if (!buffer) {
        av_frame_free(&original);
        free(touches);
        free(self);
        return lf_fail_memory(error);
    }
    *self = (attachment){original, touches};
    av_buffer_unref(&frame->opaque_ref);
    frame->opaque_ref = buffer;
    return true;
}

const AVFrame *lf_frame_original(const AVFrame *frame)
{
    return frame->opaque_ref ? ((const attachment *)frame->opaque_ref->data)->original : NULL;
}

const uint8_t *lf_frame_touches(const AVFrame *frame)
{
    return frame->opaque_ref ? ((const attachment *)frame->opaque_ref->data)->touches : NULL;
}

static int end_of_run(const uint8_t *touches, int x, int width)
{
    const uint8_t touch = touches[x];
    const uint64_t eight = touch * UINT64_C(0x0101010101010101);
    while (x + 8 <= width && memcmp(&touches[x], &eight, 8) == 0)
        x += 8;
    while (x < width && touches[x] == touch)
        x++;
    return x;
}

bool lf_frame_restore(AVFrame *result, const AVFrame *frame, lf_scaler *scaler, lf_error *error)
{
    const AVFrame *original = lf_frame_original(frame);
    AVFrame *converted = NULL;
    if (original->format != result->format &&
        !(original = converted = lf_convert(scaler, original, result->format, error)))
        return false;
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(result->format);
    const ptrdiff_t size = layout->comp[0].step,
                    alpha = layout->flags & AV_PIX_FMT_FLAG_ALPHA ? size / 4 : 0;
    for (ptrdiff_t y = 0; y < result->height; y++) {
        uint8_t *out = result->data[0] + y * result->linesize[0];
        const uint8_t *in = original->data[0] + y * original->linesize[0],
                      *touches = lf_frame_touches(frame) + y * result->width;
        for (int x = 0, end = 0; x < result->width; x = end) {
            end = end_of_run(touches, x, result->width);
            if (touches[x] == LF_UNTOUCHED)
                memcpy(&out[x * size], &in[x * size], (size_t)((end - x) * size));
            for (ptrdiff_t byte = size - alpha; touches[x] == LF_RECOLOURED && byte < size; byte++)
                for (ptrdiff_t i = x * size + byte; i < end * size; i += size)
                    out[i] = in[i];
        }
    }
    av_frame_free(&converted);
    return true;
}

// Returns the value of opaque.
static int read_alpha(uint16_t *row, const AVFrame *original, int y)
{
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(original->format);
    if (layout->flags & AV_PIX_FMT_FLAG_PAL) {
        const uint8_t *indices = original->data[0] + (ptrdiff_t)y * original->linesize[0];
        for (int x = 0; x < original->width; x++)
            row[x] = (uint16_t)(((const uint32_t *)original->data[1])[indices[x]] >> 24);
        return 255;
    }
    const int alpha = layout->nb_components - 1;
    const AVComponentDescriptor *own = &layout->comp[alpha];
    const uint8_t *bytes =
        original->data[own->plane] + (ptrdiff_t)y * original->linesize[own->plane] + own->offset;
    // The usual case, which FFmpeg would take ten times as long for.
    if (own->depth == 8 && own->step == 4)
        for (ptrdiff_t x = 0, width = original->width; x < width; x++)
            row[x] = bytes[4 * x];
    else
        av_read_image_line(row, (const uint8_t **)original->data, original->linesize, layout, 0, y,
                           alpha, original->width, 0);
    return (1 << layout->comp[alpha].depth) - 1;
}

bool lf_frame_is_transparent(const AVFrame *frame)
{
    const AVFrame *original = lf_frame_original(frame);
    const uint64_t flags = original ? av_pix_fmt_desc_get(original->format)->flags : 0;
    if (!original || !(flags & AV_PIX_FMT_FLAG_ALPHA) || (flags & AV_PIX_FMT_FLAG_FLOAT))
        return false;
    uint16_t row[LF_MAX_SIDE];
    bool found = false;
    for (int y = 0; !found && y < original->height; y++) {
        const int opaque = read_alpha(row, original, y);
        for (int x = 0; x < original->width; x++)
            found |= row[x] != opaque;
    }
    return found;
}

AVFrame *lf_frame_flatten(const AVFrame *frame, bool on_white, lf_error *error)
{
    const lf_format format = lf_format_of(frame);
    AVFrame *flat = lf_frame_blank(frame, frame->format, error);
    uint16_t alpha[LF_MAX_SIDE] = {0};
    for (int plane = 0; flat && plane < format.planes; plane++) {
        const int64_t ground = plane ? format.neutral : on_white ? format.white : format.black;
        for (int y = 0; y < lf_plane_height(&format, plane); y++) {
            const int opaque =
                read_alpha(alpha, lf_frame_original(frame), y << (plane ? format.shift_y : 0));
            for (int x = 0; x < lf_plane_width(&format, plane); x++) {
                const int64_t own = lf_sample(frame, &format, plane, x, y),
                              value = ground + (own - ground) *
                                                   alpha[x << (plane ? format.shift_x : 0)] /
                                                   opaque;
                lf_write_sample(lf_sample_address(flat, &format, plane, 0, y), format.sample_size,
                                x, (int)value);
            }
        }
    }
    return flat;
}
