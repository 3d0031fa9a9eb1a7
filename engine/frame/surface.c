#include "frame/surface.h"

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

// The samples of a plane that an area of the picture touches.
static lf_rect plane_area(const lf_format *format, int plane, lf_rect area)
{
    const int shift_x = plane ? format->shift_x : 0, shift_y = plane ? format->shift_y : 0;
    const int x = area.x >> shift_x, y = area.y >> shift_y;
    return (lf_rect){x, y, AV_CEIL_RSHIFT(area.x + area.w, shift_x) - x,
                     AV_CEIL_RSHIFT(area.y + area.h, shift_y) - y};
}

lf_rect lf_stored_area(lf_packing packing, const lf_format *format, int plane, lf_rect area)
{
    const lf_rect samples = plane_area(format, plane, area);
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
        const lf_rect samples = plane_area(&format, plane, area);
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
