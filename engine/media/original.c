#include "media/original.h"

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
