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
