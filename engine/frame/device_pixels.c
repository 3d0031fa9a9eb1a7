#include "frame/device_pixels.h"

#include "core/memory.h"

// Each area costs a transfer. With more, or with half of the frame, whole planes are fetched.
enum { MOST_AREAS = 32 };

// The frame's second buffer, which its address as the opaque pointer tells from a plane's.
static const char attachment_mark;

typedef struct {
    AVBufferRef *pixels;
    int whole_planes; // that are in host memory too
} attachment;

static void free_attachment(void *opaque, uint8_t *data)
{
    (void)opaque;
    av_buffer_unref(&((attachment *)data)->pixels);
    free(data);
}

bool lf_frame_set_device_pixels(AVFrame *frame, AVBufferRef *pixels, lf_error *error)
{
    attachment *self = malloc(sizeof *self);
    frame->buf[1] = self ? av_buffer_create((uint8_t *)self, sizeof *self, free_attachment,
                                            (void *)&attachment_mark, 0)
                         : NULL;
    if (!frame->buf[1]) {
        av_buffer_unref(&pixels);
        free(self);
        return lf_fail_memory(error);
    }
    *self = (attachment){.pixels = pixels};
    return true;
}

static attachment *attachment_of(const AVFrame *frame)
{
    const AVBufferRef *buffer = frame->buf[1];
    return buffer && av_buffer_get_opaque(buffer) == &attachment_mark ? (attachment *)buffer->data
                                                                      : NULL;
}

const lf_device_pixels *lf_frame_device_pixels(const AVFrame *frame)
{
    const attachment *self = attachment_of(frame);
    return self ? (const lf_device_pixels *)self->pixels->data : NULL;
}

bool lf_frame_fetch(const AVFrame *frame, const lf_rect *areas, int count, bool chroma,
                    lf_error *error)
{
    attachment *self = attachment_of(frame);
    const int planes = chroma ? 3 : 1;
    if (!self || self->whole_planes >= planes)
        return true;
    const lf_device_pixels *pixels = lf_frame_device_pixels(frame);
    const lf_rect whole = {0, 0, frame->width, frame->height};
    lf_rect inside[MOST_AREAS];
    int kept = 0;
    int64_t total = 0;
    for (int i = 0; i < FFMIN(count, MOST_AREAS); i++) {
        inside[kept] = lf_rect_intersect(areas[i], whole);
        total += lf_rect_area(inside[kept]);
        kept += lf_rect_area(inside[kept]) > 0;
    }
    if (count <= MOST_AREAS && 2 * total < lf_rect_area(whole))
        return kept == 0 || pixels->download(pixels, frame, inside, kept, planes, 1, error);
    if (!pixels->download(pixels, frame, &whole, 1, planes, 1, error))
        return false;
    self->whole_planes = planes;
    return true;
}

bool lf_frame_fetch_all(const AVFrame *frame, bool chroma, lf_error *error)
{
    return lf_frame_fetch(frame, &(lf_rect){0, 0, frame->width, frame->height}, 1, chroma, error);
}

bool lf_frame_fetch_rows(const AVFrame *frame, lf_rect area, int step, lf_error *error)
{
    const attachment *self = attachment_of(frame);
    if (!self || self->whole_planes > 0 || step == 1)
        return lf_frame_fetch(frame, &area, 1, false, error);
    const lf_device_pixels *pixels = lf_frame_device_pixels(frame);
    const lf_rect rows = {area.x, area.y / step, area.w, area.h / step + 1};
    return pixels->download(pixels, frame, &rows, 1, 1, step, error);
}

bool lf_frame_move_to_host(AVFrame *frame, lf_error *error)
{
    if (!lf_frame_fetch_all(frame, true, error))
        return false;
    if (attachment_of(frame))
        av_buffer_unref(&frame->buf[1]);
    return true;
}
