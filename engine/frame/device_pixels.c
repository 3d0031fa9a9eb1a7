#include "frame/device_pixels.h"

#include "core/memory.h"

#include <libavutil/pixdesc.h>

bool lf_packing_of(enum AVPixelFormat stored, const lf_format *format, lf_packing *packing)
{
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(stored);
    if (!layout || layout->flags != AV_PIX_FMT_FLAG_PLANAR || layout->nb_components != 3)
        return false;
    const AVComponentDescriptor *luma = &layout->comp[0], *u = &layout->comp[1],
                                *v = &layout->comp[2];
    *packing = (lf_packing){.interleaves_chroma = u->plane == v->plane,
                            .shift = luma->shift + luma->depth - format->depth};
    return lf_format_is_native(format->pixel_format) && format->planes == 3 &&
           layout->log2_chroma_w == format->shift_x && layout->log2_chroma_h == format->shift_y &&
           luma->step == format->sample_size && luma->depth >= format->depth && u->offset == 0;
}

lf_surface lf_surface_of(const AVFrame *stored, lf_packing packing)
{
    return (lf_surface){packing,
                        {stored->data[0], stored->data[1], stored->data[2]},
                        {stored->linesize[0], stored->linesize[1], stored->linesize[2]}};
}

lf_rect lf_stored_area(lf_packing packing, const lf_format *format, int plane, lf_rect area)
{
    const lf_rect samples = lf_plane_area(format, plane, area);
    const int bytes = format->sample_size * (plane && packing.interleaves_chroma ? 2 : 1);
    return (lf_rect){samples.x * bytes, samples.y, samples.w * bytes, samples.h};
}

// Inlined with a constant step, its loops vectorise.
static inline void unpack_row(void *restrict to, const void *restrict from, ptrdiff_t count,
                              ptrdiff_t step, int sample_size, int shift)
{
    if (sample_size == 1)
        for (ptrdiff_t x = 0; x < count; x++)
            ((uint8_t *)to)[x] = ((const uint8_t *)from)[x * step];
    else
        for (ptrdiff_t x = 0; x < count; x++)
            ((uint16_t *)to)[x] = (uint16_t)(((const uint16_t *)from)[x * step] >> shift);
}

void lf_surface_unpack(const lf_surface *surface, const AVFrame *frame, lf_rect area, int planes)
{
    const lf_format format = lf_format_of(frame);
    const lf_packing packing = surface->packing;
    for (int plane = 0; plane < planes; plane++) {
        const int stored = lf_stored_planes(packing, plane + 1) - 1;
        const lf_rect samples = lf_plane_area(&format, plane, area);
        const uint8_t *left = surface->data[stored] +
                              lf_stored_area(packing, &format, stored, area).x +
                              (plane - stored) * format.sample_size;
        for (int y = samples.y; y < samples.y + samples.h; y++) {
            void *to = lf_sample_address(frame, &format, plane, samples.x, y);
            const uint8_t *from = left + (ptrdiff_t)y * surface->stride[stored];
            if (plane && packing.interleaves_chroma)
                unpack_row(to, from, samples.w, 2, format.sample_size, packing.shift);
            else
                unpack_row(to, from, samples.w, 1, format.sample_size, packing.shift);
        }
    }
}

// Each area costs a transfer. With more, or with half of the frame, whole planes are fetched.
enum { MOST_AREAS = 32 };

// The attachment is the frame's second buffer. Its opaque pointer is the address of this mark,
// which tells it from the buffer of a plane.
static const char attachment_mark;

typedef struct {
    AVBufferRef *pixels;
    int whole_planes; // how many planes are wholly in host memory too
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
    const lf_rect whole = lf_frame_bounds(frame);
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
